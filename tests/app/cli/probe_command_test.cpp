#include <QTest>
#include <nlohmann/json.hpp>

#include "tests/support/command_runner.h"
#include "tests/support/fake_engines.h"

namespace loupe::test {

class ProbeCommandTest : public QObject, CommandRunner {
  Q_OBJECT

  Folder folder_;
  FakeEngines engines_;
  const std::array<std::string, 2> paths_ = Conversion::ofLlama().write(folder_);
  const Trace trace_ = Trace::random(8);

  int probe(std::vector<std::string> more) {
    more.insert(more.begin(), {"probe", paths_[0], paths_[1]});
    return run(more);
  }

  bool says(const char* words) const { return printed().find(words) != std::string::npos; }

private slots:
  void init() {
    for (const std::string& path : paths_) trace_.writeFor(path);
  }

  void theJsonHasEachModel() {
    QCOMPARE(probe({"--text", "abab<s>aaaaa", "--json"}), 0);
    const auto json = nlohmann::json::parse(printed());
    QVERIFY(json["ids"] == nlohmann::json({2, 2, 3, 0, 0, 0, 0, 0}));
    const auto& models = json["models"];
    QVERIFY(models[0]["verdict"].is_null() && models[0]["kl"].empty());
    QVERIFY(models[1]["verdict"] == "agrees" && models[1]["engine"] == "llama.cpp 1.0");
    QVERIFY(models[1]["kl"] == nlohmann::json(std::vector(8, 0)) && models[1]["same_top"] == 1);
    QVERIFY(models[1]["bytes"] == sizeOfFile(paths_[1]));
    QCOMPARE(models[1]["layer_errors"].size(), Trace::kLayers);
  }

  void aDifferenceGivesExitCodeOne() {
    Trace faulty = trace_;
    faulty.feedForwardOf(4) = faulty.attentionOf(0);
    faulty.writeFor(paths_[1]);
    QCOMPARE(
        probe({"--ids", folder_.write("ids.json", "\xEF\xBB\xBF[1,\r\n 2, 3, 4, 1, 2, 3, 4]"), "--json"}), 1);
    const auto model = nlohmann::json::parse(printed())["models"][1];
    QVERIFY(model["first_divergence"] == 4 && model["diverges_in"] == "feed_forward");
  }

  void badInputIsRefused() {
    for (const char* ids : {"[]", "[1, -2]", "[1.5]", "{}", "[[1]]", "[3000000000]"})
      QCOMPARE(probe({"--ids", folder_.write("ids.json", ids)}), 2);
    QCOMPARE(probe({"--text", ""}), 2);
    QCOMPARE(probe({"--text", "a", "--text-file", "b"}), 2);
    QCOMPARE(probe({"--engine", "../llama.cpp"}), 2);
    QCOMPARE(run({"probe", folder_.write("bare/model.safetensors", safetensorsFile({{"w"}}))}), 2);
    QVERIFY(says("config.json"));
  }

  void keptResultsAreNeverOverwritten() {
    const std::string kept = folder_.path("kept");
    QCOMPARE(probe({"--text", "aaaaaaaa", "--keep", kept}), 0);
    QCOMPARE(run({"compare", kept + "/a", kept + "/b"}), 0);
    QCOMPARE(std::ranges::distance(std::filesystem::directory_iterator(kept)), 2);
    QCOMPARE(probe({"--text", "aaaaaaaa", "--keep", kept}), 2);
    QVERIFY(std::filesystem::exists(kept + "/b/logits.npy"));
  }

  void aThirdEngineRunsTheCopies() {
    engines_.setUp("mine", "complain no such layer\nexit 1");
    QCOMPARE(probe({"--text", "aaaaaaaa", "--engine", "mine"}), 1);
    QVERIFY(says("transformers 1.0") && says("mine 1.0 refused it: no such layer"));
    QCOMPARE(run({"engines"}), 0);
    QVERIFY(says("mine 1.0") && !says("engines.sh"));
  }

  void aMissingEngineIsNamedWithItsCommand() {
    engines_.remove("llama.cpp");
    QCOMPARE(probe({}), 2);
    QVERIFY(says("llama.cpp is not set up") && says(kIsWindows ? "no script" : "engines.sh llama.cpp"));
    QCOMPARE(run({"engines", "--json"}), 0);
    QVERIFY(nlohmann::json::parse(printed())["engines"][0]["version"].is_null());
  }

  void aBudgetGivesFlags() {
    Conversion conversion = Conversion::ofLlama();
    conversion.isQuantised = true;
    conversion.blockType = DType::Q4_0;
    const auto [source, gguf] = conversion.write(folder_);
    QCOMPARE(run({"compare", source, gguf, "--verdict", "--spend", "1kB", "--json"}), 0);
    const auto json = nlohmann::json::parse(printed());
    QVERIFY(json["added_bytes"] > 0 && json["added_bytes"] <= 1000 && says("--tensor-type"));
    QCOMPARE(run({"compare", source, gguf, "--spend", "much"}), 2);
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::ProbeCommandTest)
#include "probe_command_test.moc"
