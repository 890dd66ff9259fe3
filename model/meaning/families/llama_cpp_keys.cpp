#include "model/meaning/families/llama_cpp_keys.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "model/base/text/text.h"
#include "model/meaning/families/setting_value.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

const Facts& keysOfAnyArchitecture() {
  return facts("llama_cpp_keys", "any architecture");
}

/// A vocabulary, an adapter or a draft of a few tensors is not loaded as a model.
bool isWholeModel(const Checkpoint& gguf) {
  const auto isInALayer = [](const TensorInfo& tensor) {
    return splitAtLayer(tensor.name).layer.has_value();
  };
  return gguf.findTensor("token_embd.weight") && std::ranges::any_of(gguf.tensors, isInALayer);
}

/// llama.cpp takes 0 for some absent keys, and then refuses the shapes of the tensors that they give sizes
/// to.
void addKeysThatTensorsNeed(const Checkpoint& gguf, std::vector<std::string>& keys) {
  std::set<std::string, std::less<>> modules;
  for (const TensorInfo& tensor : gguf.tensors)
    if (const SplitName name = splitAtLayer(tensor.name); name.layer) modules.emplace(name.module());
  for (const Facts::Row& row : facts("llama_cpp", "needed by modules").rows())
    if (std::ranges::any_of(row | std::views::drop(1),
                            [&](std::string_view module) { return modules.contains(module); }))
      keys.push_back(fullGgufKey(architectureOf(gguf), row.front()));
}

}  // namespace

std::string fullGgufKey(std::string_view architecture, std::string_view key) {
  const bool standsAlone = facts("llama_cpp", "groups of keys").lists(split(key, '.').front());
  return standsAlone ? std::string(key) : fmt::format("{}.{}", architecture, key);
}

LlamaCppKeys::LlamaCppKeys(std::string architecture)
    : architecture_(std::move(architecture)), own_(findFacts("llama_cpp_keys", architecture_)) {}

bool LlamaCppKeys::ignores(std::string_view key) const {
  if (!own_ || !key.starts_with(architecture_ + '.')) return false;
  key.remove_prefix(architecture_.size() + 1);
  return !own_->lists(key) && !keysOfAnyArchitecture().lists(key) &&
         facts("llama_cpp_keys", "all keys").lists(key);
}

std::vector<std::string> missingKeysOf(const Checkpoint& gguf) {
  const std::string architecture = architectureOf(gguf);
  const Facts* own = gguf.isGguf() ? findFacts("llama_cpp_keys", architecture) : nullptr;
  if (!own || !isWholeModel(gguf)) return {};
  std::vector<std::string> keys;
  for (const Facts* section : {&keysOfAnyArchitecture(), own})
    for (const std::string_view key : section->rowOf("needs") | std::views::drop(1))
      keys.push_back(fullGgufKey(architecture, key));
  addKeysThatTensorsNeed(gguf, keys);
  std::erase_if(keys, [&](const std::string& key) { return gguf.findMetadata(key) != nullptr; });
  return keys;
}

}  // namespace loupe
