#include <QTest>
#include <algorithm>

#include "tests/support/conversions.h"

namespace loupe::test {

class AdaptersComparedTest : public QObject {
  Q_OBJECT

  static constexpr int64_t kRank = 4;

  Folder folder_;
  Random random_;
  /// A LoRA as PEFT saves it, and as convert_lora_to_gguf.py converts it. Its base has heads of 8.
  Conversion lora_;

  static std::string factorOf(std::string_view module, char letter) {
    return fmt::format("base_model.model.model.layers.0.self_attn.{}_proj.lora_{}.weight", module, letter);
  }

  void setConfig(Conversion& adapter, std::string_view keys) const {
    adapter.files["adapter_config.json"] = fmt::format(R"({{"peft_type": "LORA", "r": 4, {}}})", keys);
  }

  /// In kohya's names, which have an alpha for each module.
  std::string kohyaFile(std::optional<float> alpha, float factorOfUp) {
    Conversion file;
    file.source["lora_unet_mid_block_proj_in.lora_down.weight"] = lora_.source[factorOf("v", 'A')];
    file.source["lora_unet_mid_block_proj_in.lora_up.weight"] =
        lora_.source[factorOf("v", 'B')].mapped([&](float value) { return factorOfUp * value; });
    if (alpha) file.source["lora_unet_mid_block_proj_in.alpha"] = {{}, {*alpha}};
    return file.write(folder_)[0];
  }

private slots:
  void init() {
    lora_ = {};
    for (const auto& [module, rows] : {std::pair{"q", 32}, {"k", 16}, {"v", 16}}) {
      const std::string inGguf = fmt::format("blk.0.attn_{}.weight.lora_", module);
      const Array up = lora_.source[factorOf(module, 'B')] = Array::random(random_, {rows, kRank});
      lora_.converted[inGguf + "a"] = lora_.source[factorOf(module, 'A')] =
          Array::random(random_, {kRank, 32});
      lora_.converted[inGguf + "b"] = *module == 'v' ? up : up.permuted(rows / 8);
    }
    setConfig(lora_, R"("lora_alpha": 16, "lora_dropout": 0.1, "use_dora": false)");
    lora_.keys = {{"architecture", textKey("general.architecture", "llama")},
                  {"type", textKey("general.type", "adapter")},
                  {"kind", textKey("adapter.type", "lora")},
                  {"alpha", realKey("adapter.lora.alpha", 16)}};
  }

  void aGgufLoraPairsByItsFamilysRules() {
    const Comparison comparison = lora_.compare({.infers = false});
    QCOMPARE(std::ranges::count(comparison.pairs, PairedBy::Family, &Pair::pairedBy), 6);
    const Verdict verdict = verdictOf(comparison);
    QCOMPARE(verdict.name(), "traced");
    QVERIFY(verdict.account.unchecked.size() == 1 &&
            verdict.account.unchecked.front().reason.ends_with("as for 8"));

    std::erase_if(lora_.source,
                  [](const auto& each) { return each.first.find("v_proj") == std::string::npos; });
    std::erase_if(lora_.converted,
                  [](const auto& each) { return each.first.find("attn_v") == std::string::npos; });
    QCOMPARE(lora_.verdict().name(), "faithful");
  }

  void rowsThatWereNotPermutedAreAFault() {
    // As if K had as many heads as Q.
    lora_.converted["blk.0.attn_k.weight.lora_b"] = lora_.source[factorOf("k", 'B')].permuted(4);
    QCOMPARE(lora_.verdict().name(), "faulty");
    lora_.converted["blk.0.attn_k.weight.lora_b"] = lora_.source[factorOf("k", 'B')];
    lora_.converted["blk.0.attn_q.weight.lora_b"] = lora_.source[factorOf("q", 'B')];
    QCOMPARE(lora_.verdict().faults,
             (Faults{mistakeIn("blk.0.attn_k.weight.lora_b", Mistake::Kind::Shuffle),
                     mistakeIn("blk.0.attn_q.weight.lora_b", Mistake::Kind::Shuffle)}));
  }

  void anotherScaleIsAFault() {
    lora_.keys["alpha"] = realKey("adapter.lora.alpha", 64);
    QCOMPARE(lora_.verdict().name(), "faulty");
    QCOMPARE(graveChangesIn(lora_.compare()), Items{"alpha"});
    // rsLoRA divides by the root of the rank, and llama.cpp by the rank. So 32 over 2 is 64 over 4.
    setConfig(lora_, R"("lora_alpha": 32, "use_rslora": true)");
    QVERIFY(lora_.verdict().isSound());
    lora_.keys["alpha"] = realKey("adapter.lora.alpha", 32);
    QCOMPARE(graveChangesIn(lora_.compare()), Items{"alpha"});
  }

  void aConfigDecidesWhatIsApplied() {
    setConfig(lora_, R"("lora_alpha": 16, "target_modules": ["q_proj", "k_proj", "v_proj"])");
    const auto changesWith = [&](std::string_view keys) {
      Conversion copy = lora_;
      setConfig(copy, fmt::format(R"("lora_alpha": 16, "target_modules": {})", keys));
      return graveChangesIn(compareFiles(lora_.write(folder_)[0], copy.write(folder_)[0]));
    };
    QCOMPARE(changesWith(R"(["v_proj", "q_proj", "k_proj"], "init_lora_weights": "gaussian")"), Items());
    QCOMPARE(changesWith(R"(["q_proj"])"), Items{"target_modules"});
    QCOMPARE(changesWith(R"(["q_proj", "k_proj", "v_proj"], "layers_to_transform": [1])"),
             Items{"layers_to_transform"});
    QCOMPARE(changesWith(R"(["q_proj", "k_proj", "v_proj"], "init_lora_weights": "pissa")"),
             Items{"variant"});
  }

  void anAlphaTensorIsASetting() {
    const std::string plain = kohyaFile(std::nullopt, 1);
    QCOMPARE(verdictOf(compareFiles(plain, kohyaFile(kRank, 1))).name(), "identical");
    const Comparison weaker = compareFiles(plain, kohyaFile(1, 1));
    QCOMPARE(graveChangesIn(weaker), Items{"alpha"});
    QVERIFY(verdictOf(weaker).ground == Verdict::Ground::Settings);
  }

  void aScaleThatIsMultipliedIntoAFactorKeepsTheUpdate() {
    const std::string scaled = kohyaFile(1, 1);
    QVERIFY(verdictOf(compareFiles(scaled, kohyaFile(std::nullopt, 0.25))).isSound());
    QVERIFY(!verdictOf(compareFiles(scaled, kohyaFile(std::nullopt, 0.26F))).isSound());
    QVERIFY(!verdictOf(compareFiles(scaled, kohyaFile(1, 0.25))).isSound());
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::AdaptersComparedTest)
#include "adapters_compared_test.moc"
