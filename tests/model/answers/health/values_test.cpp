#include <QTest>
#include <algorithm>
#include <cmath>

#include "model/answers/health/value_check.h"
#include "tests/support/models.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class ValuesTest : public QObject {
  Q_OBJECT

  static std::vector<Finding> scanned(const std::string& path) {
    return checkAllValues(examine(openModel(path)));
  }

private slots:
  void eachFaultIsFoundWhereItIs() {
    Weights weights{{{"a.weight", {5, 7}},
                     {"b.weight", {5, 7}},
                     {"c.weight", {5, 7}},
                     {"d.weight", {5, 7}},
                     {"e.weight", {2, 2}},
                     {"f.weight", {1}}}};
    weights.values = {{"a.weight", {{3 * 7 + 2, NAN}}},
                      {"b.weight", {{6, INFINITY}}},
                      {"c.weight", {{7, -65520}}},
                      {"f.weight", {{0, 65519}}}};
    weights.fill("d.weight", 14, 21, 0);
    weights.fill("e.weight", 0, 4, 0);
    const Folder folder;
    const std::vector<Finding> findings = scanned(folder.write("m", weights.safetensors()));
    QCOMPARE(codesOf(findings, true),
             "all_zero:e.weight f16_overflow:c.weight inf:b.weight nan:a.weight zero_rows:d.weight");
    for (size_t number = 0; const Index& index : std::vector<Index>{{3, 2}, {0, 6}, {1, 0}, {2, 0}})
      QVERIFY(findings[number++].index == index);
  }

  void aScaleThatIsNanSpoilsItsBlock() {
    const auto block = [](uint16_t scale) { return bytesOf(scale) + std::string(32, 1); };
    const Folder folder;
    const auto findings =
        scanned(folder.write("m", ggufFile({}, {{"w", 8, {32, 2}, block(0x3C00) + block(0x7E00)}})));
    QCOMPARE(codesOf(findings), "nan:w");
    QCOMPARE(findings[0].message,
             "NaN in 32 of 64 values, one at [1, 0], where the block's scale is not finite");
  }

  void aZeroRowNamesItsTokenUnlessItIsPadding() {
    Weights weights = llamaWeights();
    for (const int64_t row : {0, 2, 9}) weights.fill("model.embed_tokens.weight", row * 16, row * 16 + 16, 0);
    const Folder folder;
    folder.write("llama/tokenizer.json", R"({"model": {"vocab": {"a": 0, "b": 1, "<tool>": 2, "c": 3}}})");
    const auto findings = scanned(writeLlama(folder, weights));
    QCOMPARE(codesOf(findings), "zero_rows:model.embed_tokens.weight");
    QCOMPARE(findings[0].message, R"(zero throughout in 1 of 10 rows, padding aside: 2 "<tool>")");
  }

  void garbageIsToldFromAMask() {
    Weights weights{{{"a.weight", {2, 2}}, {"attn.bias", {2, 2}}, {"rope_freqs.weight", {4}}}};
    for (const auto& [name, shape] : weights.shapes) weights.values[name][3] = -1e30F;
    const Folder folder;
    const auto findings = scanned(folder.write("m", weights.safetensors()));
    QCOMPARE(codesOf(findings), "huge_values:a.weight");
    QVERIFY(findings.front().index == Index({1, 1}));
  }

  void aWeightIsSetAgainstItsRoleInTheOtherLayers() {
    const std::string name = "model.layers.2.mlp.up_proj.weight";
    const auto messagesFor = [&](float value) {
      Weights weights = llamaWeights();
      weights.fill(name, 0, int64_t{24} * 16, value);
      const Folder folder;
      std::string messages;
      for (const Finding& finding : scanned(writeLlama(folder, weights))) messages += findingText(finding);
      return messages;
    };
    QVERIFY(messagesFor(115).starts_with(name + ": its values are 115 times larger"));
    QVERIFY(messagesFor(0.01F).starts_with(name + ": its values are 100 times smaller"));
    QCOMPARE(messagesFor(8), "");
  }

  void aTiedOutputMustEqualTheEmbedding() {
    Weights weights = llamaWeights();
    const Folder folder;
    const std::string tied = R"({"model_type": "novel", "tie_word_embeddings": true})";
    weights.values["lm_head.weight"][5] = weights.values["model.embed_tokens.weight"][5] = 2;
    QCOMPARE(codesOf(scanned(writeLlama(folder, weights, tied))), "");
    weights.values["lm_head.weight"][6] = 1.001F;
    QCOMPARE(codesOf(scanned(writeLlama(folder, weights, tied))), "tied_weights_differ:lm_head.weight");
    QCOMPARE(codesOf(scanned(writeLlama(folder, weights))), "");
  }

  void onlyTokensInUseNeedTraining() {
    const auto findingsWith = [](int64_t row, const std::function<float(float)>& change) {
      Random random;
      Weights weights{{{"embed_tokens.weight", {64, 16}}}};
      for (int64_t i = 0; const float noise : random.normal(int64_t{64} * 16)) {
        weights.values["embed_tokens.weight"][i] = i / 16 == row ? change(noise) : 3 + noise;
        ++i;
      }
      const Folder folder;
      folder.write(
          "llama/tokenizer.json",
          R"({"model": {"vocab": {"a": 0}}, "added_tokens": [{"id": 62, "content": "<|spare|>", "special": true}, {"id": 63, "content": "<|im_end|>", "special": true}]})");
      folder.write("llama/chat_template.jinja", "<|im_end|>");
      return scanned(writeLlama(folder, weights, "{}"));
    };
    const auto tiny = [](float noise) { return noise * 1e-21F; };
    QVERIFY(findingsWith(63, tiny).at(0).message.find(R"(next to zero: 63 "<|im_end|>")") !=
            std::string::npos);
    QCOMPARE(codesOf(findingsWith(63, [](float /*noise*/) { return 3.0F; })),
             "untrained_rows:embed_tokens.weight");
    QCOMPARE(codesOf(findingsWith(62, tiny)), "");
    QCOMPARE(codesOf(findingsWith(62, [](float /*noise*/) { return 0.0F; })), "");
  }

  void anAdapterIsUntrainedOnlyIfEveryUpdateIsZero() {
    Weights weights{{{"a.lora_A.weight", {1, 2}},
                     {"a.lora_B.weight", {2, 1}},
                     {"b.lora_A.weight", {1, 2}},
                     {"b.lora_B.weight", {2, 1}}}};
    const Folder folder;
    weights.fill("a.lora_B.weight", 0, 2, 0);
    QCOMPARE(codesOf(scanned(folder.write("m", weights.safetensors()))), "");
    weights.fill("b.lora_B.weight", 0, 2, 0);
    QCOMPARE(codesOf(scanned(folder.write("m", weights.safetensors()))), "untrained_adapter");
  }

  void positionsAreJudgedAsWholeNumbers() {
    const auto findingsFor = [](float third) {
      const Folder folder;
      return scanned(folder.write(
          "m",
          safetensorsFile({{"embeddings.position_ids", "F32", {1, 4}, bytesOf(0.0F, 1.0F, third, 3.0F)}})));
    };
    QCOMPARE(codesOf(findingsFor(2.001F)), "");
    QVERIFY(findingsFor(1.999F).at(0).index == Index({0, 2}));
  }

  void whatIsUsualIsOnlyANote() {
    Weights weights{{{"fc.bias", {4}}, {"fc.lora_B.weight", {2, 2}}, {"causal", {2, 2}}}};
    for (const auto& [name, shape] : weights.shapes) weights.fill(name, 0, 4, 0);
    weights.values["causal"][1] = -INFINITY;
    const Folder folder;
    QCOMPARE(codesOf(scanned(folder.write("m", weights.safetensors())), true),
             "untrained_adapter usual_inf:causal usual_zeros:fc.bias usual_zeros:fc.lora_B.weight");
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::ValuesTest)
#include "values_test.moc"
