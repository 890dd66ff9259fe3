#include "tests/support/models.h"

#include <QStringList>
#include <algorithm>

#include "model/base/text/text.h"

namespace loupe::test {

void Weights::fill(const std::string& name, int64_t from, int64_t to, float value) {
  for (int64_t position = from; position < to; ++position) values[name][position] = value;
}

std::string Weights::safetensors() const {
  std::vector<StoredTensor> tensors;
  for (const auto& [name, shape] : shapes) {
    std::vector<float> numbers(elementCount(shape), 1);
    if (const auto planted = values.find(name); planted != values.end())
      for (const auto& [position, value] : planted->second) numbers.at(position) = value;
    tensors.push_back({name, "F32", shape, bytesOf(numbers)});
  }
  return safetensorsFile(tensors);
}

Weights llamaWeights() {
  Weights weights{
      {{"model.embed_tokens.weight", {10, 16}}, {"model.norm.weight", {16}}, {"lm_head.weight", {10, 16}}}};
  const std::map<std::string, Shape> layer{
      {"input_layernorm", {16}},     {"post_attention_layernorm", {16}}, {"self_attn.q_proj", {16, 16}},
      {"self_attn.k_proj", {8, 16}}, {"self_attn.v_proj", {8, 16}},      {"self_attn.o_proj", {16, 16}},
      {"mlp.gate_proj", {24, 16}},   {"mlp.up_proj", {24, 16}},          {"mlp.down_proj", {16, 24}}};
  for (int number = 0; number < 4; ++number)
    for (const auto& [module, shape] : layer)
      weights.shapes[fmt::format("model.layers.{}.{}.weight", number, module)] = shape;
  return weights;
}

std::string llamaConfig() {
  return R"({"model_type": "llama", "architectures": ["LlamaForCausalLM"], "num_hidden_layers": 4,
             "hidden_size": 16, "num_attention_heads": 4, "num_key_value_heads": 2, "intermediate_size": 24,
             "vocab_size": 10, "pad_token_id": 0, "tie_word_embeddings": false})";
}

std::string writeLlama(const Folder& folder, const Weights& weights, const std::string& config) {
  folder.write("llama/model.safetensors", weights.safetensors());
  folder.write("llama/config.json", config);
  return folder.path("llama");
}

QString codesOf(std::span<const Finding> findings, bool withNotes) {
  Checkpoint holder;
  std::ranges::copy_if(findings, std::back_inserter(holder.findings), [&](const Finding& finding) {
    return withNotes || finding.code.severity != Severity::Note;
  });
  return findingsOf(holder);
}

}  // namespace loupe::test
