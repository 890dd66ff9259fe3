#include "model/families/hyperparameters.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "model/families/families.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

/// Far above any real size, and low enough that products of sizes cannot overflow.
constexpr int64_t kLargestSize = 1 << 28;

struct Keys {
  std::string_view config;
  std::string_view gguf;
};

/// In the order of Size.
constexpr auto kKeys = std::to_array<Keys>({
    {"num_hidden_layers n_layer", "block_count"},
    {"hidden_size n_embd d_model", "embedding_length"},
    {"intermediate_size n_inner d_ff", "feed_forward_length"},
    {"num_attention_heads n_head num_heads", "attention.head_count"},
    {"num_key_value_heads", "attention.head_count_kv"},
    {"head_dim d_kv", "attention.key_length"},
    {"head_dim d_kv", "attention.value_length"},
    {"num_local_experts num_experts", "expert_count"},
    {"moe_intermediate_size", "expert_feed_forward_length"},
    {"shared_expert_intermediate_size", "expert_shared_feed_forward_length"},
    {"max_position_embeddings n_positions", "context_length"},
    {"type_vocab_size", "token_type_count"},
    {"vocab_size", "vocab_size"},
});

/// In the order of Constant.
constexpr auto kConstantKeys = std::to_array<Keys>({
    {"rope_theta rope_parameters.rope_theta", "rope.freq_base"},
    {"rms_norm_eps layer_norm_eps layer_norm_epsilon",
     "attention.layer_norm_rms_epsilon attention.layer_norm_epsilon"},
});

// Where their configs are silent, these models' classes have defaults of their own, not the usual formula.
constexpr std::string_view kOwnHeadSize = "gemma gemma2 gemma3 gemma3_text qwen3";
constexpr std::string_view kOwnKeyValueHeads =
    "mistral mixtral qwen2 qwen2_moe qwen3 qwen3_moe gemma gemma2 gemma3 gemma3_text smollm3";

}  // namespace

Hyperparameters::Hyperparameters(const Checkpoint& checkpoint, const JsonTree& config)
    : isGguf_(checkpoint.isGguf()), settings_(flattened(config)) {
  for (const MetadataEntry& entry : checkpoint.metadata)
    if (isGguf_ || entry.key == "modelspec.architecture") settings_.emplace(entry.key, entry.value);
  const auto firstText = [this](std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names)
      if (const auto* text = std::get_if<std::string>(&setting(name))) return lowerCase(*text);
    return std::string();
  };
  modelType_ = firstText(
      {"general.architecture", "model_type", "architecture", "_class_name", "modelspec.architecture"});
  sizedType_ = firstText({"general.architecture", "text_config.model_type", "model_type"});
  architecture_ =
      isGguf_ ? (hasKnownShapes(sizedType_) ? sizedType_ : "") : architectureOfModelType(sizedType_);
  if (settings_.contains("text_config.model_type")) prefix_ = "text_config.";
  if (isGguf_) prefix_ = sizedType_ + ".";
  for (const std::string& key : {prefix_ + "pad_token_id", std::string("pad_token_id"),
                                 std::string("tokenizer.ggml.padding_token_id")}) {
    if (!paddingToken_) paddingToken_ = statedWhole(setting(key));
  }
}

const MetadataValue& Hyperparameters::setting(std::string_view name) const {
  static const MetadataValue kNull;
  const auto found = settings_.find(name);
  return found == settings_.end() ? kNull : found->second;
}

std::vector<Finding> Hyperparameters::unusableSizes() const {
  std::set<std::string> keys;
  for (const Keys& each : kKeys)
    for (const std::string_view name : split(each.config, ' ')) keys.insert(prefix_ + std::string(name));
  std::vector<Finding> findings;
  for (const std::string& key : isGguf_ || architecture_.empty() ? std::set<std::string>() : keys) {
    const MetadataValue& value = setting(key);
    if (!statedWhole(value) && !std::holds_alternative<std::monostate>(value) &&
        !std::holds_alternative<MetadataArrayPtr>(value))
      findings.push_back(badSideFile(key + " in config.json",
                                     fmt::format("'{}' is no whole number", summaryText(value, 40))));
  }
  return findings;
}

std::optional<StatedSize> Hyperparameters::size(Size which, int layer) const {
  const auto size = stated(which, layer);
  return size ? size : implied(which, layer);
}

std::optional<StatedSize> Hyperparameters::stated(Size which, int layer) const {
  const Keys& keys = kKeys[static_cast<size_t>(which)];
  for (const std::string_view name : split(isGguf_ ? keys.gguf : keys.config, ' ')) {
    const std::string key =
        fmt::format("{}{}", isGguf_ && which == Size::TokenTypes ? "tokenizer.ggml." : prefix_, name);
    const auto* byLayer = std::get_if<MetadataArrayPtr>(&setting(key));
    const bool isListed = byLayer != nullptr && layer >= 0 && layer < (*byLayer)->size();
    const int64_t value = statedWhole(isListed ? (*byLayer)->at(layer) : setting(key)).value_or(0);
    if (value > 0 && value <= kLargestSize) return StatedSize{value, printable(key)};
  }
  return std::nullopt;
}

std::optional<StatedSize> Hyperparameters::implied(Size which, int layer) const {
  if (architecture_.empty()) return std::nullopt;
  const auto hidden = stated(Size::Hidden, layer);
  const auto heads = stated(Size::Heads, layer);
  switch (which) {
    case Size::KeyValueHeads:
      return isGguf_ || !isAmong(sizedType_, kOwnKeyValueHeads) ? heads : std::nullopt;
    case Size::KeySize:
    case Size::ValueSize:
      if (!hidden || !heads || hidden->value < heads->value ||
          (!isGguf_ && isAmong(sizedType_, kOwnHeadSize)))
        return std::nullopt;
      return StatedSize{hidden->value / heads->value, fmt::format("{} / {}", hidden->source, heads->source)};
    case Size::FeedForward:
      if (!hidden || sizedType_ != "gpt2") return std::nullopt;
      return StatedSize{4 * hidden->value, "4 × " + hidden->source};
    case Size::ExpertFeedForward:
      return architecture_ == "llama" ? stated(Size::FeedForward, layer) : std::nullopt;
    default: return std::nullopt;
  }
}

bool Hyperparameters::variesByLayer() const {
  return isGguf_ && std::ranges::any_of(kKeys, [&](const Keys& keys) {
           return std::holds_alternative<MetadataArrayPtr>(setting(prefix_ + std::string(keys.gguf)));
         });
}

std::optional<StatedConstant> Hyperparameters::constant(Constant which) const {
  const Keys& keys = kConstantKeys[static_cast<size_t>(which)];
  for (const std::string_view name : split(isGguf_ ? keys.gguf : keys.config, ' ')) {
    const std::string key = fmt::format("{}{}", prefix_, name);
    const auto number = statedNumber(setting(key));
    if (!number) continue;
    const auto value = static_cast<float>(*number);
    // A float would print as 1e+05.
    const bool isWhole = std::abs(value) <= kLargestSize && value == std::trunc(value);
    return StatedConstant{isWhole ? Scalar(static_cast<int64_t>(value)) : Scalar(value), printable(key)};
  }
  return std::nullopt;
}

bool Hyperparameters::needsOwnOutput() const {
  return statedFlag(setting("tie_word_embeddings")) == false &&
         containsAny(summaryText(setting("architectures"), 200), "ForCausalLM LMHeadModel");
}

bool Hyperparameters::tiesOutput() const {
  return statedFlag(setting("tie_word_embeddings"))
      .value_or(!architecture_.empty() && architecture_ != "bert" &&
                (isGguf_ || containsAny(architecture_, "gemma gpt2")));
}

bool Hyperparameters::isQuantised() const {
  return settings_.contains("quantization_config.quant_method") || settings_.contains("quantization.bits");
}

}  // namespace loupe
