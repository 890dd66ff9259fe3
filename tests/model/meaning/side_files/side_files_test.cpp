#include <QTest>

#include "model/answers/compare/pair/pairing.h"
#include "model/answers/health/examination.h"
#include "model/meaning/families/map_file.h"
#include "tests/support/models.h"

namespace loupe::test {

class SideFilesTest : public QObject {
  Q_OBJECT

  static QString findingsAt(const std::string& path) { return codesOf(examine(openModel(path)).findings); }

private slots:
  void pythonsWordsCountOnlyOutsideStrings() {
    const JsonTree tree = JsonTree::parse(
        "\xEF\xBB\xBF"
        R"({"t": "x: NaN, [Infinity]", "n": NaN , "l": [-Infinity,Infinity], "e": {}, "t2": null})"
        "\r\n",
        "it");
    QCOMPARE(tree["t"].text(), "x: NaN, [Infinity]");
    QVERIFY(std::isnan(statedNumber(tree["n"].value).value_or(0)));
    QCOMPARE(summaryText(tree["l"].flat(), 99), R"(["-inf","inf"])");
    for (const char* bad :
         {"", "[1]", "{", R"({"a":1)", R"({"a":1}})", "{}{}", R"({"a":nan})", R"({"a":NaNs})",
          R"({"a":[1,]})", R"({"a":1 2})", R"({"a":tru})", "{\"a\":\"\\x\"}", R"({"a":1,})", R"({"a":[1}})"})
      QVERIFY2(errorOf([&] { JsonTree::parse(bad, "it"); }).startsWith("it "), bad);
    QVERIFY(errorOf([] {
              JsonTree::parse(R"({"a":)" + std::string(5000, '[') + std::string(5000, ']') + "}", "it");
            }).contains("nesting"));
  }

  void templatesThatDifferOnlyInSuchAWordDiffer() {
    const Folder folder;
    const auto modelWith = [&](const std::string& word) {
      folder.write(word + "/tokenizer_config.json",
                   fmt::format(R"({{"chat_template": "a: {}", "limit": NaN}})", word));
      return openModel(folder.write(word + "/model.safetensors", safetensorsFile({{"w"}})));
    };
    const auto keys = pairModels({modelWith("NaN"), modelWith("null")}, {}, {}).differingKeys();
    QCOMPARE(keys.size(), 1U);
    QCOMPARE(keys.front().label(), "tokenizer_config.json: chat_template");
  }

  void aNumberCountsHoweverItIsWritten() {
    const Folder folder;
    for (const std::string spelling : {"17", "17.0", "1.7e1", R"("17")", R"(" 17.0")"}) {
      folder.write("config.json", R"({"model_type": "llama", "hidden_size": )" + spelling + "}");
      QCOMPARE(findingsAt(folder.write("model.safetensors", safetensorsFile({{"model.norm.weight"}}))),
               "config_mismatch:model.norm.weight");
      folder.write("lora/adapter_config.json", R"({"use_rslora": "False", "lora_alpha": )" + spelling + "}");
      const ModelPtr lora = openModel(folder.write(
          "lora/adapter_model.safetensors",
          safetensorsFile({{"m.lora_A.weight", "F32", {1, 1}}, {"m.lora_B.weight", "F32", {1, 1}}})));
      QCOMPARE(lora->adapter().value_or(Adapter()).targets.at(0).scale, 17);
    }
    for (const std::string unusable : {"16.5", R"("wide")", "true"}) {
      folder.write("config.json", R"({"model_type": "llama", "hidden_size": )" + unusable + "}");
      QCOMPARE(findingsAt(folder.path("model.safetensors")), "bad_side_file");
    }
  }

  void aFileThatCannotBeParsedIsAlwaysNamed_data() {
    QTest::addColumn<QString>("name");
    for (const char* name : {"model.safetensors.index.json", "config.json", "generation_config.json",
                             "tokenizer_config.json", "adapter_config.json", "tokenizer.json"})
      QTest::newRow(name) << name;
  }

  void aFileThatCannotBeParsedIsAlwaysNamed() {
    QFETCH(const QString, name);
    const Folder folder;
    const ModelPtr gguf = openModel(folder.write("m.gguf", ggufFile({}, {{"a"}})));
    for (const std::string damage : {"cut", "empty", "dangling"}) {
      if (damage == "dangling" && kIsWindows) continue;
      folder.write(damage + "/model-1-of-2.safetensors", safetensorsFile({{"a"}}));
      folder.write(damage + "/model-2-of-2.safetensors", safetensorsFile({{"b"}}));
      const std::string path = damage + "/" + name.toStdString();
      if (damage == "dangling")
        std::filesystem::create_symlink("absent", folder.path(path));
      else
        folder.write(path, damage == "cut" ? "{\"weight_map\": {\"a\": \"mod" : "");
      const auto open = [&] { return openModel(folder.path(damage)); };
      const std::vector<Finding> findings = examine(open()).findings;
      QCOMPARE(codesOf(findings), "bad_side_file");
      QVERIFY(QString::fromStdString(findings.front().message).contains(name));
      QCOMPARE(codesOf(pairModels({open(), open()}, {}, {}).sideFiles.findings()),
               "bad_side_file bad_side_file");
      QCOMPARE(codesOf(pairModels({gguf, open()}, {}, {}).sideFiles.findings()), "bad_side_file");
    }
  }

  void theKeysOfAnUnreadableFileAreNotCalledAbsent() {
    const Folder folder;
    folder.write("a/config.json", R"({"hidden_size": 1})");
    folder.write("b/config.json", R"({"hidden_size": 1)");
    const auto open = [&](const char* name) {
      return openModel(folder.write(name, safetensorsFile({{"w"}})));
    };
    const auto found =
        pairModels({open("a/model.safetensors"), open("b/model.safetensors")}, {}, {}).sideFiles;
    QCOMPARE(codesOf(found.findings()), "bad_side_file");
    QVERIFY(found.keys.empty());
  }

  void aMapFileTakesComments() {
    const Family map = readMap("a -> b transpose  # turned\nc -> #d #why\ne unpaired see #12 # a remark");
    QCOMPARE(map.firstRenaming("a").value_or(Renaming()).transforms.size(), 1U);
    QCOMPARE(map.firstRenaming("c").value_or(Renaming()).target, "#d");
    QCOMPARE(map.rules.find(Rule::Verb::Unpaired, "e")->reason, "see #12");
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::SideFilesTest)
#include "side_files_test.moc"
