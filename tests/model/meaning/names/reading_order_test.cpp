#include "model/meaning/names/reading_order.h"

#include <QTest>
#include <algorithm>

#include "model/base/text/text.h"

namespace loupe::test {

class ReadingOrderTest : public QObject {
  Q_OBJECT

  using Names = std::vector<std::string>;

  /// In the order of their names, as a file lists them.
  static std::vector<TensorInfo> tensorsNamed(Names names) {
    std::ranges::sort(names);
    std::vector<TensorInfo> tensors(names.size());
    for (size_t i = 0; i < names.size(); ++i) tensors[i].name = names[i];
    return tensors;
  }

  static void expectOrder(const Names& names) {
    const std::vector<TensorInfo> tensors = tensorsNamed(names);
    Names ordered;
    for (const int position : readingOrderOf(pointersTo(tensors))) ordered.push_back(tensors[position].name);
    QCOMPARE(QString::fromStdString(joined(ordered, " ")), QString::fromStdString(joined(names, " ")));
  }

  static Names inLayers(std::string_view stack, const Names& roles) {
    Names names;
    for (const int layer : {2, 10})
      for (const std::string& role : roles)
        names.push_back(fmt::format("{}.{}.{}.weight", stack, layer, role));
    return names;
  }

private slots:
  void aLayerGoesFromItsFirstNormToItsLastProjection() {
    Names llama =
        inLayers("model.layers", {"input_layernorm", "self_attn.q_proj", "self_attn.k_proj",
                                  "self_attn.v_proj", "self_attn.o_proj", "post_attention_layernorm",
                                  "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"});
    llama.insert(llama.begin(), "model.embed_tokens.weight");
    llama.insert(llama.end(), {"model.norm.weight", "lm_head.weight"});
    expectOrder(llama);

    Names gguf = inLayers("blk", {"attn_norm", "attn_q", "attn_k", "attn_v", "attn_output", "ffn_norm",
                                  "ffn_gate", "ffn_up", "ffn_down"});
    gguf.insert(gguf.begin(), "token_embd.weight");
    gguf.insert(gguf.end(), {"output_norm.weight", "output.weight"});
    expectOrder(gguf);
  }

  void eachExpertStaysTogether() {
    expectOrder(inLayers("model.layers",
                         {"self_attn.q_proj", "mlp.gate", "mlp.experts.0.up_proj", "mlp.experts.0.down_proj",
                          "mlp.experts.1.up_proj", "mlp.experts.1.down_proj"}));
  }

  void crossAttentionHasTheSameOrder() {
    expectOrder(inLayers("model.decoder.layers",
                         {"self_attn.q_proj", "self_attn.k_proj", "self_attn.q_norm", "self_attn.out_proj",
                          "encoder_attn_layer_norm", "encoder_attn.q_proj", "encoder_attn.k_proj",
                          "encoder_attn.v_proj", "encoder_attn.out_proj", "fc1"}));
    expectOrder(inLayers("decoder.block", {"layer.0.SelfAttention.q", "layer.0.SelfAttention.k",
                                           "layer.1.EncDecAttention.q", "layer.1.EncDecAttention.k",
                                           "layer.1.EncDecAttention.v", "layer.1.EncDecAttention.o"}));
  }

  void aBiasFollowsItsWeight() {
    expectOrder(
        {"h.0.attn.q_proj.weight", "h.0.attn.q_proj.bias", "h.0.attn.k_proj.weight", "h.0.attn.k_proj.bias"});
  }

  void aGridHasTheEncoderFirst() {
    const Names roles{"self_attn.q_proj", "self_attn.k_proj", "fc1"};
    Names names = inLayers("model.encoder.layers", roles);
    for (const std::string& name : inLayers("model.decoder.layers", roles)) names.push_back(name);
    expectOrder(names);

    const std::vector<TensorInfo> tensors = tensorsNamed(names);
    const LayerGrid grid = inReadingOrder(arrangeInLayers(pointersTo(tensors)));
    QCOMPARE(grid.stacks.front().prefix, "model.encoder.layers.");
    QCOMPARE(grid.stacks.back().rows.front().role, "self_attn.q_proj.weight");
    QCOMPARE(grid.stacks.back().rows.back().role, "fc1.weight");
  }

  void tooManyUnlikeNamesKeepTheirOrder() {
    Names names;
    for (int number = 10'000; number < 15'000; ++number) names.push_back(fmt::format("w{}", number));
    names.emplace_back("wte.weight");
    expectOrder(names);
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::ReadingOrderTest)
#include "reading_order_test.moc"
