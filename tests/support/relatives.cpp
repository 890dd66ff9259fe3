#include "tests/support/relatives.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/base/text/text.h"

namespace loupe::test {
namespace {

constexpr int64_t kFeedForward = 128;
constexpr int64_t kHeads = 4;

struct LayerWeight {
  const char* name;
  const char* inGguf;
  Shape shape;
};

std::vector<LayerWeight> weightsOfALayer() {
  constexpr int64_t kHidden = Llama::kHidden;
  return {{"input_layernorm", "attn_norm", {kHidden}},
          {"self_attn.q_proj", "attn_q", {kHidden, kHidden}},
          {"self_attn.k_proj", "attn_k", {kHidden, kHidden}},
          {"self_attn.v_proj", "attn_v", {kHidden, kHidden}},
          {"self_attn.o_proj", "attn_output", {kHidden, kHidden}},
          {"post_attention_layernorm", "ffn_norm", {kHidden}},
          {"mlp.gate_proj", "ffn_gate", {kFeedForward, kHidden}},
          {"mlp.up_proj", "ffn_up", {kFeedForward, kHidden}},
          {"mlp.down_proj", "ffn_down", {kHidden, kFeedForward}}};
}

std::string nameInLayer(int layer, const LayerWeight& weight) {
  return fmt::format("model.layers.{}.{}.weight", layer, weight.name);
}

Array plusShareOf(const Array& weight, const Array& change, double share) {
  return sumOf(weight, change, static_cast<float>(share * normOf(weight) / normOf(change)));
}

Conversion conversionOf(const Llama& llama) {
  Conversion conversion = Conversion::ofLlama();
  conversion.source = llama.weights;
  conversion.converted = {{"token_embd.weight", llama.weights.at("model.embed_tokens.weight")},
                          {"output_norm.weight", llama.weights.at("model.norm.weight")}};
  int layers = 0;
  for (; llama.weights.contains(nameInLayer(layers, weightsOfALayer().front())); ++layers) {
    for (const LayerWeight& weight : weightsOfALayer()) {
      const Array& values = llama.weights.at(nameInLayer(layers, weight));
      conversion.converted[fmt::format("blk.{}.{}.weight", layers, weight.inGguf)] =
          isAmong(weight.inGguf, "attn_q attn_k") ? values.permuted(kHeads) : values;
    }
  }
  std::vector<std::string> tokens(conversion.converted["token_embd.weight"].shape[0]);
  std::vector<std::string> entries(tokens.size());
  for (size_t id = 0; id < tokens.size(); ++id) {
    tokens[id] = fmt::format("Ġword{}", id);
    entries[id] = fmt::format(R"("{}": {})", tokens[id], id);
  }
  conversion.files = {
      {"config.json",
       fmt::format(R"({{"model_type": "llama", "num_hidden_layers": {}, "hidden_size": {}, "vocab_size": {},
                       "num_attention_heads": {}, "intermediate_size": {}, "rope_theta": 500000,
                       "rms_norm_eps": 1e-5, "max_position_embeddings": 128, "tie_word_embeddings": true}})",
                   layers, Llama::kHidden, tokens.size(), kHeads, kFeedForward)},
      {"tokenizer.json", fmt::format(R"({{"model": {{"type": "BPE", "vocab": {{{}}}, "merges": []}},
                                         "pre_tokenizer": {{"type": "ByteLevel", "add_prefix_space": false}},
                                         "decoder": {{"type": "ByteLevel"}}}})",
                                     joined(entries, ","))}};
  for (const char* key : {"types", "merges", "bos", "eos", "template"}) conversion.keys.erase(key);
  conversion.keys["layers"] = wholeKey("llama.block_count", layers);
  conversion.keys["hidden"] = wholeKey("llama.embedding_length", Llama::kHidden);
  conversion.keys["feed-forward"] = wholeKey("llama.feed_forward_length", kFeedForward);
  conversion.keys["kv heads"] = wholeKey("llama.attention.head_count_kv", kHeads);
  conversion.keys["tokens"] = textsKey("tokenizer.ggml.tokens", tokens);
  return conversion;
}

const Folder& folderOfRelatives() {
  static const Folder kFolder;
  return kFolder;
}

}  // namespace

std::string writeModel(const Arrays& weights, const std::string& config) {
  return Conversion{.source = weights, .files = {{"config.json", config}}}.write(folderOfRelatives())[0];
}

Array sumOf(const Array& a, const Array& b, float factor) {
  Array sum = a;
  std::ranges::transform(a.values, b.values, sum.values.begin(),
                         [&](float x, float y) { return x + factor * y; });
  return sum;
}

Array productOf(const Array& left, const Array& right) {
  const int64_t depth = left.shape[1];
  return Array::of({left.shape[0], right.shape[1]}, [&](const Index& index) {
    double sum = 0;
    for (int64_t k = 0; k < depth; ++k)
      sum += double{left.values[index[0] * depth + k]} * right.values[k * right.shape[1] + index[1]];
    return static_cast<float>(sum);
  });
}

double normOf(const Array& array) {
  return std::sqrt(std::inner_product(array.values.begin(), array.values.end(), array.values.begin(), 0.0));
}

Llama Llama::random(Random& random) {
  Llama llama;
  llama.weights["model.embed_tokens.weight"] = Array::random(random, {kTokens, kHidden});
  llama.weights["model.norm.weight"] = Array::random(random, {kHidden});
  for (int layer = 0; layer < kLayers; ++layer)
    for (const LayerWeight& weight : weightsOfALayer())
      llama.weights[nameInLayer(layer, weight)] = Array::random(random, weight.shape);
  return llama;
}

Llama Llama::with(std::string_view words, const std::function<Array(const Array&)>& change) const {
  Llama changed = *this;
  for (auto& [name, weight] : changed.weights)
    if (containsAny(name, words)) weight = change(weight);
  return changed;
}

Llama Llama::trained(Random& random, double share, std::string_view words) const {
  return with(words, [&](const Array& weight) {
    return plusShareOf(weight, Array::random(random, weight.shape), share);
  });
}

Llama Llama::updated(Random& random, int64_t rank, double share, std::string_view words) const {
  return with(words, [&](const Array& weight) {
    const Array up = Array::random(random, {weight.shape[0], rank});
    return plusShareOf(weight, productOf(up, Array::random(random, {rank, weight.shape[1]})), share);
  });
}

Llama Llama::abliterated(Random& random, float share) const {
  const Array direction = Array::random(random, {kHidden, 1});
  const auto squares = static_cast<float>(std::pow(normOf(direction), 2));
  return with("o_proj down_proj", [&](const Array& weight) {
    return sumOf(weight, productOf(direction, productOf(direction.transposed(), weight)), -share / squares);
  });
}

Llama Llama::withLayers(const std::vector<int>& origins) const {
  Llama other = *this;
  std::erase_if(other.weights, [](const auto& weight) { return weight.first.starts_with("model.layers."); });
  for (int layer = 0; layer < std::ssize(origins); ++layer)
    for (const LayerWeight& weight : weightsOfALayer())
      other.weights[nameInLayer(layer, weight)] = weights.at(nameInLayer(origins[layer], weight));
  return other;
}

Llama Llama::withTokensAdded(Random& random, int64_t count) const {
  return with("embed",
              [&](const Array& table) { return table.over(Array::random(random, {count, kHidden})); });
}

Llama Llama::withPositionIds() const {
  Llama other = *this;
  other.weights["embeddings.position_ids"] =
      Array::of({1, 2048}, [](const Index& index) { return static_cast<float>(index[1]); });
  return other;
}

Llama Llama::mixedWith(const Llama& other, float share, std::string_view words) const {
  Llama mixed = *this;
  for (auto& [name, weight] : mixed.weights)
    if (containsAny(name, words))
      weight =
          sumOf(weight.mapped([&](float value) { return share * value; }), other.weights.at(name), 1 - share);
  return mixed;
}

Llama Llama::roundedToBrainFloats() const {
  const auto rounded = [](float value) {
    return std::bit_cast<float>((std::bit_cast<uint32_t>(value) + 0x8000) & 0xFFFF0000);
  };
  return with("weight", [&](const Array& weight) { return weight.mapped(rounded); });
}

Arrays Llama::moduleAs(std::string_view module, std::string_view name) const {
  Arrays renamed;
  for (int layer = 0; layer < kLayers; ++layer)
    renamed[fmt::format(fmt::runtime(name), layer) + ".weight"] =
        weights.at(fmt::format("model.layers.{}.{}.weight", layer, module));
  return renamed;
}

std::string Llama::writeFolder() const {
  return conversionOf(*this).write(folderOfRelatives())[0];
}

std::string Llama::writeGguf(DType type) const {
  Conversion conversion = conversionOf(*this);
  conversion.isQuantised = type != DType::F32;
  conversion.blockType = type;
  return conversion.write(folderOfRelatives())[1];
}

}  // namespace loupe::test
