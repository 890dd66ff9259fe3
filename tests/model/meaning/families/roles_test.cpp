#include <QTest>

#include "model/answers/health/value_check.h"
#include "model/base/text/text.h"
#include "model/meaning/names/running_order.h"
#include "tests/support/models.h"

namespace loupe::test {

class RolesTest : public QObject {
  Q_OBJECT

  /// Each tensor is a vector of four zeros.
  static ModelPtr modelOf(const Folder& folder, std::string_view type,
                          const std::vector<std::string>& names) {
    std::vector<StoredTensor> tensors;
    tensors.reserve(names.size());
    for (const std::string& name : names) tensors.push_back({name, "F32", {4}, std::string(16, '\0')});
    folder.write("config.json", fmt::format(R"({{"model_type": "{}"}})", type));
    return openModel(folder.write("model.safetensors", safetensorsFile(tensors)));
  }

  static Role roleIn(const Model& model, const std::string& name) {
    return model.roles()[model.unpacked()->findTensor(name).value_or(TensorId(-1))];
  }

private slots:
  void aNameIsSplitAtItsLayer() {
    const SplitName name = splitAtLayer("module.model.layers.3.mlp.experts.7.up_proj.weight");
    QCOMPARE(name.stack, "layers");
    QCOMPARE(name.layer, 3);
    QCOMPARE(name.expert, 7);
    QCOMPARE(name.module(), "mlp.experts.*.up_proj");
    QCOMPARE(splitAtLayer("stages.1.blocks.4.conv.weight", 1).stack, "stages.1.blocks");
    QCOMPARE(splitAtLayer("model.norm.weight").rest, "norm.weight");
  }

  void theLongestEndingGivesTheKind() {
    QCOMPARE(moduleKindOf("blk.3.attn_q.weight"), ModuleKind::Query);
    QCOMPARE(moduleKindOf("h.0.attn.c_proj.bias"), ModuleKind::AttentionOutput);
    QCOMPARE(moduleKindOf("h.0.mlp.c_proj.weight"), ModuleKind::Down);
    QCOMPARE(moduleKindOf("layers.0.mlp.gate.weight"), ModuleKind::Router);
    QVERIFY(isOutputHead("output.weight"));
    for (const char* name :
         {"cls.output.weight", "layer.0.output.weight", "attn_output.weight", "output.bias"})
      QVERIFY2(!isOutputHead(name), name);
  }

  void aMaskIsNotAnyBiasOfAttention() {
    QVERIFY(Tags("h.0.attn.bias").has(Tag::Mask));
    QVERIFY(!Tags("h.0.attn.c_attn.bias").has(Tag::Mask));
    QVERIFY(Tags("state.0.exp_avg_sq").has(Tag::Mask, Tag::OptimizerState));
    QVERIFY(!Tags("upscaler.0.weight").has(Tag::RunningStatistic));
  }

  void aFamilyOverridesTheConventions() {
    // Llama's feeds the feed-forward part, and Gemma 2's only closes the attention.
    const std::string norm = "model.layers.0.post_attention_layernorm.weight";
    const std::string down = "layers.0.feed_forward.w2.weight";
    const Folder folder;
    QCOMPARE(roleIn(*modelOf(folder, "llama", {norm}), norm).kind, ModuleKind::FeedForwardNorm);
    QCOMPARE(roleIn(*modelOf(folder, "gemma2", {norm}), norm).kind, ModuleKind::Norm);
    QCOMPARE(roleIn(*modelOf(folder, "llama", {down}), down).kind, ModuleKind::Down);
    QCOMPARE(roleIn(*modelOf(folder, "unheard_of", {down}), down).kind, ModuleKind::Other);
  }

  void aZeroedNormIsExcusedOnlyWhereItIsStoredLessOne() {
    // As the modelling code of transformers has it.
    for (const auto& [type, addsOne] : {std::pair("gemma2", true),
                                        {"gemma3_text", true},
                                        {"qwen3_5_text", true},
                                        {"qwen3_next", true},
                                        {"nemotron", true},
                                        {"vaultgemma", true},
                                        {"gemma3n_text", false},
                                        {"gemma4_text", false},
                                        {"nemotron_h", false},
                                        {"llama", false}}) {
      const Folder folder;
      const Examination examined = examine(modelOf(folder, type, {"model.layers.0.input_layernorm.weight"}));
      QVERIFY2(codesOf(checkAllValues(examined, {})).contains("all_zero") != addsOne, type);
    }
  }

  void attentionRunsBeforeTheFeedForwardPart() {
    const std::vector<std::string_view> names{"layers.0",
                                              "layers.0.mlp",
                                              "layers.0.mlp.down_proj",
                                              "layers.0.mlp.up_proj",
                                              "layers.0.post_attention_layernorm",
                                              "layers.0.self_attn.o_proj",
                                              "layers.0.self_attn.q_proj",
                                              "layers.0.input_layernorm"};
    QCOMPARE(runningOrderOf(names), std::vector({7, 6, 5, 4, 3, 2, 1, 0}));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::RolesTest)
#include "roles_test.moc"
