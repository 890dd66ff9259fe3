#include "model/meaning/adapter/dialects.h"

#include <re2/re2.h>
#include <algorithm>
#include <utility>

#include "model/base/text/text.h"

namespace loupe {
namespace {

using AdapterKind = Adapter::Kind;

constexpr std::string_view kPeftWrapper = "base_model.model.";

struct Factor {
  std::string module;
  std::string marker;

  bool isUp() const { return marker.ends_with('B') || marker.ends_with('b') || marker.ends_with("up"); }

  AdapterKind kind() const {
    if (namesDifference(marker))
      return isAmong(marker, "diff_b b_norm") ? AdapterKind::BiasDifference : AdapterKind::Difference;
    if (marker.starts_with("hada_")) return AdapterKind::Loha;
    return marker.starts_with("lokr_") ? AdapterKind::Lokr : AdapterKind::Lora;
  }
};

std::optional<Factor> factorMatching(std::string_view name, const re2::RE2& pattern) {
  Factor factor;
  return re2::RE2::FullMatch({name.data(), name.size()}, pattern, &factor.module, &factor.marker)
             ? std::optional(factor)
             : std::nullopt;
}

std::optional<Factor> loraFactorNamed(std::string_view name) {
  if (name.find("lora") == std::string_view::npos) return std::nullopt;
  // PEFT may put the adapter's name after the marker.
  static const re2::RE2 kFactor(
      R"((.+?)(?:\.weight)?\.(lora_[ABab]|lora_embedding_[AB]|lora(?:[._]|_linear_layer\.)(?:down|up)))"
      R"((?:\.\w+\.weight|\.weight|\.default)?)",
      re2::RE2::Latin1);
  // XLabs, and diffusers at first, named a module for the LoRA itself.
  static const re2::RE2 kInOwnModule(R"((.+_lora[12]?)\.(down|up)\.weight)", re2::RE2::Latin1);
  const auto factor = factorMatching(name, kFactor);
  return factor ? factor : factorMatching(name, kInOwnModule);
}

std::optional<Factor> otherFactorNamed(std::string_view name) {
  static const re2::RE2 kFactor(
      R"((.+)\.(hada_(?:w[12]_[ab]|t[12])|lokr_(?:w[12](?:_[ab])?|t2)|diff|diff_b|[wb]_norm)(?:\.default)?)",
      re2::RE2::Latin1);
  const bool mayMatch = name.find("hada_") != std::string_view::npos ||
                        name.find("lokr_") != std::string_view::npos ||
                        namesDifference(name.substr(name.rfind('.') + 1));
  return mayMatch ? factorMatching(name, kFactor) : std::nullopt;
}

std::optional<std::string> replacedName(std::string_view name) {
  if (!name.starts_with(kPeftWrapper) || containsAny(name, "lora_ .original_module. trainable_tokens") ||
      otherFactorNamed(name))
    return std::nullopt;
  static const re2::RE2 kInserted(R"(\.(?:base_layer|modules_to_save(?:\.default)?)\.)", re2::RE2::Latin1);
  std::string plain(name.substr(kPeftWrapper.size()));
  re2::RE2::GlobalReplace(&plain, kInserted, ".");
  return plain;
}

/// The base's tensor that this one changes, where that is by no factor and no replacement.
std::optional<std::string> otherwiseChangedName(std::string_view name) {
  static const re2::RE2 kChange(R"((?:base_model\.model\.)?(.+?)\.(?:lora_B(?:\.\w+)?\.(bias)|)"
                                R"((?:token_adapter\.)?trainable_tokens_delta.*|oft_.*|diff_m|set_weight))",
                                re2::RE2::Latin1);
  std::string module, bias;
  if (!re2::RE2::FullMatch({name.data(), name.size()}, kChange, &module, &bias)) return std::nullopt;
  return module + (bias.empty() ? ".weight" : ".bias");
}

Adapter::Scheme schemeOf(std::string_view name, const Factor& factor) {
  if (factor.kind() != AdapterKind::Lora)
    return name.starts_with(kPeftWrapper) ? Adapter::Scheme::Peft : Adapter::Scheme::Kohya;
  if (containsAny(factor.marker, "up down")) return Adapter::Scheme::Kohya;
  return name.ends_with(".lora_a") || name.ends_with(".lora_b") ? Adapter::Scheme::Mlx
                                                                : Adapter::Scheme::Peft;
}

void addFactor(Adapter::Target& target, const Factor& factor, TensorId id, const TensorInfo& tensor) {
  target.module = factor.module;
  target.kind = factor.kind();
  target.isEmbedding = factor.marker.starts_with("lora_embedding");
  const bool isSecond = target.kind == AdapterKind::Lora
                            ? std::exchange(factor.isUp() ? target.up : target.down, id).has_value()
                            : !target.factors.emplace(factor.marker, id).second;
  if (isSecond) target.obstacle = "the file holds several adapters for it";
  if (tensor.isPackedWeight() || traitsOf(tensor.dtype).blockBytes == 1)
    target.obstacle = "its factors are quantised";
}

}  // namespace

std::string_view withoutPeftWrapper(std::string_view name) {
  return name.substr(name.starts_with(kPeftWrapper) ? kPeftWrapper.size() : 0);
}

bool namesDifference(std::string_view word) {
  return word == "diff" || word == "diff_b" || word == "w_norm" || word == "b_norm";
}

Adapter gatherFactors(const Checkpoint& checkpoint) {
  Adapter adapter{.scheme = Adapter::Scheme::Kohya};
  std::map<std::string, std::map<AdapterKind, Adapter::Target>, decltype(&naturalLess)> targets(naturalLess);
  size_t differences = 0;
  for (const TensorId id : checkpoint.allTensors()) {
    const TensorInfo& tensor = checkpoint.tensor(id);
    if (const auto name = replacedName(tensor.name)) adapter.replacements.emplace(*name, id);
    if (const auto name = otherwiseChangedName(tensor.name)) adapter.otherChanges.emplace(*name, id);
    auto factor = loraFactorNamed(tensor.name);
    if (!factor) factor = otherFactorNamed(tensor.name);
    if (!factor) continue;
    addFactor(targets[factor->module][factor->kind()], *factor, id, tensor);
    if (namesDifference(factor->marker))
      ++differences;
    else
      adapter.scheme = schemeOf(tensor.name, *factor);
  }
  if (checkpoint.isGguf()) adapter.scheme = Adapter::Scheme::Gguf;
  for (auto& [module, ofKinds] : targets)
    for (auto& [kind, target] : ofKinds) adapter.targets.push_back(std::move(target));
  // Any file may have a few tensors with such common names.
  if (differences == adapter.targets.size() && 2 * differences <= checkpoint.tensors.size())
    adapter.targets.clear();
  return adapter;
}

bool isLoraFactor(std::string_view name) {
  return loraFactorNamed(name).has_value();
}

bool isFactor(std::string_view name) {
  return isLoraFactor(name) || otherFactorNamed(name);
}

bool startsAtZero(std::string_view name) {
  // PEFT and LyCORIS start different factors at zero.
  if (name.ends_with(".lora_E") || otherFactorNamed(name)) return true;
  const auto factor = loraFactorNamed(name);
  if (!factor) return false;
  const bool isEmbedding = factor->marker.starts_with("lora_embedding") || factor->module == "token_embd";
  return factor->isUp() != isEmbedding;
}

}  // namespace loupe
