#include <QDir>
#include <QRegularExpression>
#include <QTest>

#include "model/answers/compare/report/learned_rules.h"
#include "model/answers/health/examination.h"
#include "model/base/text/text.h"
#include "model/meaning/families/family_files.h"
#include "model/meaning/families/map_file.h"
#include "tests/support/conversions.h"
#include "tests/support/models.h"
#include "tests/support/remote_model.h"

namespace loupe::test {

class FamilyFilesTest : public QObject {
  Q_OBJECT

  std::unique_ptr<Folder> data_;

  /// A model of two weights, of which one is permuted.
  static Conversion novel() {
    Random random;
    Conversion model{
        {{"net.0.q", Array::random(random, {16, 8})}, {"net.1.q", Array::random(random, {16, 8})}}};
    model.converted = {{"blk.0.attn_q.weight", model.source["net.0.q"].permuted(2)},
                       {"blk.1.attn_q.weight", model.source["net.1.q"].permuted(2)}};
    model.files["config.json"] = R"({"model_type": "novel", "width": 8, "n_head": 2})";
    return model;
  }

private slots:
  void init() {
    data_ = std::make_unique<Folder>();
    qputenv("XDG_DATA_HOME", data_->path().c_str());
  }

  void everyBuiltInFileIsValidAndUsed() {
    std::string all;
    for (const auto& [name, text] : builtInMapFiles()) all += text;
    QVERIFY(builtInMapFiles().size() > 100);
    for (const auto& file : builtInMapFiles()) {
      const std::string name(file.first.substr(file.first.rfind('/') + 1));
      const bool isPart = name != file.first;
      // A part may rest on the sizes of others.
      const QString error =
          errorOf([&] { readMap(fmt::format("use {} {}", name, isPart ? "names experts" : "common")); });
      QVERIFY2(error.isEmpty(), qPrintable(error));
      if (isPart && !isAmong(name, "sizes common text_settings onnx-export diffusion"))
        QVERIFY2(
            QString(all.c_str()).contains(QRegularExpression(QString("use .*\\b%1\\b").arg(name.c_str()))),
            name.c_str());
    }
  }

  void aMisspeltKeywordIsNamed() {
    QVERIFY_HAS(errorOf([] { readMap("\nsise heads n_head ="); }), "line 2: 'sise' is no keyword");
    QVERIFY_HAS(errorOf([] { readMap("if heads model_type llama"); }), "'model_type' is no keyword");
    QVERIFY_HAS(errorOf([] { readMap("output unpared a buffer"); }), "'unpared' is no keyword");
  }

  void aConditionDecidesWhichModelsAFileIsFor() {
    data_->write("tensorloupe/families/mine.map", "if hidden=8 model_types llama\nuse llama\n");
    const auto familyAt = [](int width) {
      const JsonTree config =
          JsonTree::parse(fmt::format(R"({{"model_type": "llama", "hidden_size": {}}})", width), "it");
      return familyOf(nullptr, &config).architecture;
    };
    QCOMPARE(familyAt(8), "mine");
    QCOMPARE(familyAt(16), "llama");
  }

  void aUsersFileUsesTheUsersOwnFirst() {
    data_->write("tensorloupe/families/parts/names.map", "mine -> ours\n");
    data_->write("tensorloupe/families/qwen2.map", "extra -> ours\nuse qwen2\n");
    QVERIFY(readMap("use names").firstRenaming("mine"));
    // By its own name a file means the built-in one, and that keeps to the built-in parts.
    const Family extended = readMap("use qwen2");
    QVERIFY(extended.firstRenaming("extra") && extended.firstRenaming("embed_tokens.weight"));
    QVERIFY(!extended.firstRenaming("mine"));
  }

  void noTwoFilesClaimOneName() {
    std::set<std::string> architectures;
    std::set<std::string> types;
    for (const FamilyFile& file : familyFiles()) {
      for (const std::string& name : file.architectures())
        QVERIFY2(architectures.insert(name).second, name.c_str());
      for (const std::string& name : file.modelTypes()) QVERIFY2(types.insert(name).second, name.c_str());
    }
  }

  void theManualListsTheFamilies() {
    std::string table = "|---|---|\n";
    for (const FamilyFile& file : familyFiles())
      if (file.clues().empty())
        table +=
            fmt::format("| {} | {} |\n", joined(file.architectures(), ", "), joined(file.modelTypes(), ", "));
    if (readFile(fixturePath("../../docs/families.md")).find(table + '\n') == std::string::npos) {
      fmt::print("{}", table);
      QFAIL("docs/families.md should hold the table above");
    }
  }

  void aUsersFileAddsAFamily() {
    QCOMPARE(novel().verdict().name(), "traced");
    data_->write("tensorloupe/families/Mine.MAP",
                 "\xEF\xBB\xBF"
                 "architecture unheard-of\r\nmodel_types novel  # as its config says\r\nsize hidden width "
                 "=\r\nuse shapes\r\nsize head_size 8 =\r\n"
                 "net\\.(\\d+)\\.q -> blk.\\1.attn_q.weight permute(heads)\r\n");
    QCOMPARE(novel().verdict().account.of(AccountPart::Weights).text(), "2 kept");
    QCOMPARE(novel().compare().family, "unheard-of");

    Conversion wrong = novel();
    wrong.converted["blk.1.attn_q.weight"] = wrong.source["net.1.q"];
    QCOMPARE(wrong.verdict().faults, Faults{mistakeIn("blk.1.attn_q.weight", Mistake::Kind::Shuffle)});
    wrong.source["net.1.q"].shape = {32, 4};
    QCOMPARE(codesOf(examine(openModel(wrong.write(*data_)[0])).findings), "config_mismatch:net.1.q");
  }

  void savedRulesServeAsAFamilyFile() {
    const std::string rules = learnedRules(novel().compare());
    QVERIFY(rules.ends_with(
        "architecture unheard-of\nnet\\.(\\d+)\\.q -> blk.\\1.attn_q.weight permute(heads)\n"));
    data_->write("tensorloupe/families/any.map", rules);
    QCOMPARE(novel().verdict({.infers = false}).account.of(AccountPart::Weights).text(), "2 kept");
  }

  void aFaultyFileIsNamedWithItsLine() {
    const std::string path =
        data_->write("tensorloupe/families/llama.map", "use names\nshape attn_q hiden\n");
    const Comparison comparison = Conversion::ofLlama().compare();
    QCOMPARE(codesOf(comparison.sideFiles.findings()), "bad_side_file");
    QVERIFY(comparison.sideFiles.findings().front().message.ends_with(
        path + ": line 2: no line defines the size 'hiden'"));
    QVERIFY(errorOf([] { readMap("use nothing"); }).contains("no part or family 'nothing'"));
    QVERIFY(errorOf([] { readMap("if absent a -> b permute(haeds)"); }).contains("size 'haeds'"));
    QVERIFY(errorOf([] { readMap("size a b"); }).contains("write 'size NAME"));
  }

  void conditionsAndSizesComeFromEitherSide() {
    const JsonTree config =
        JsonTree::parse(R"({"text_config": {"model_type": "X", "n": [3, 5], "on": true, "off": 0}})", "it");
    const Family family = readMap("size n n -\nvalue a b -\nvalue b a -\nif model_type=w|x unless off if on "
                                  "k\\.(\\d) -> blk.\\1.w trim(n)\n"
                                  "if off k.* -> never\nlast -> blk.${n-1}.w\nlost -> blk.${a}.w",
                                  {&config});
    QCOMPARE(family.rules.renamings("k.1", family.sizes).size(), 1U);
    QCOMPARE(family.firstRenaming("k.1").value_or(Renaming()).transforms.at(0).text(), "trim(5)");
    QCOMPARE(family.firstRenaming("k.2").value_or(Renaming()).leftOut.at(0), "trim(n)");
    QCOMPARE(family.firstRenaming("model.last").value_or(Renaming()).target, "blk.2.w");
    QVERIFY(!family.firstRenaming("lost"));
  }

  void shapesAreCheckedThroughTheTransforms() {
    const auto findingsFor = [&](const std::string& config, const std::map<std::string, Shape>& shapes) {
      const Folder folder;
      return codesOf(examine(openModel(writeLlama(folder, {shapes}, config))).findings);
    };
    const std::string latent =
        R"({"model_type": "deepseek_v3", "num_attention_heads": 2, "kv_lora_rank": 7, "qk_nope_head_dim": 4, "qk_rope_head_dim": 2, "v_head_dim": 5})";
    QCOMPARE(findingsFor(latent, {{"layers.0.self_attn.kv_b_proj.weight", {18, 7}},
                                  {"layers.1.self_attn.kv_b_proj.weight", {22, 7}}}),
             "config_mismatch:layers.1.self_attn.kv_b_proj.weight");
    const std::string interleaved =
        R"({"model_type": "gpt_oss", "hidden_size": 5, "intermediate_size": 3, "num_local_experts": 2})";
    QCOMPARE(findingsFor(interleaved, {{"layers.0.mlp.experts.gate_up_proj", {2, 5, 6}},
                                       {"layers.1.mlp.experts.gate_up_proj", {2, 6, 5}}}),
             "config_mismatch:layers.1.mlp.experts.gate_up_proj");
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::FamilyFilesTest)
#include "family_files_test.moc"
