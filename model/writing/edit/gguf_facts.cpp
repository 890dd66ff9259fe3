#include "model/writing/edit/gguf_facts.h"

#include <algorithm>
#include "model/base/facts/facts.h"
#include "model/base/io/system.h"
#include "model/base/text/text.h"
#include "model/meaning/families/sizes.h"

namespace loupe {

namespace {

/// Each key, which may be a glob, with its type.
std::map<std::string, std::string_view> standardKeysOf(const Checkpoint& checkpoint) {
  const std::string architecture = architectureOf(checkpoint);
  std::map<std::string, std::string_view> types;
  for (const Facts::Row& words : facts("llama_cpp", "key types").rows()) {
    for (const std::string_view key : std::span(words).subspan(1))
      if (!key.starts_with('@'))
        types.emplace(key, words.front());
      else if (!architecture.empty())
        types.emplace(globFor(architecture).append(key.substr(1)), words.front());
  }
  return types;
}

bool isWeightMatrix(const TensorInfo& tensor) {
  const std::string_view ending = std::string_view(tensor.name).substr(tensor.name.rfind('.') + 1);
  return tensor.shape.size() >= 2 && isAmong(ending, "weight lora_a lora_b");
}

bool hasFixedDType(const TensorInfo& tensor) {
  return std::ranges::any_of(facts("llama_cpp", "fixed dtype").words(), [&](std::string_view part) {
    return tensor.name.find(part) != std::string::npos;
  });
}

bool takesAnyDType(const TensorInfo& tensor) {
  // A projector has convolutions under the same names as its linear layers.
  const size_t mostAxes = tensor.name.starts_with("blk.") ? 3 : 2;
  if (!isWeightMatrix(tensor) || tensor.shape.size() > mostAxes) return false;
  const std::string module = tensor.name.substr(0, tensor.name.rfind(".weight"));
  return std::ranges::any_of(facts("llama_cpp", "any dtype").words(),
                             [&](std::string_view glob) { return matchesGlob(std::string(glob), module); });
}

}  // namespace

std::string standardTypeOf(const Checkpoint& checkpoint, const std::string& key) {
  for (const auto& [glob, type] : standardKeysOf(checkpoint))
    if (matchesGlob(glob, key)) return std::string(type);
  return {};
}

std::vector<std::string> absentStandardKeys(const Checkpoint& checkpoint) {
  std::vector<std::string> keys;
  for (const auto& [key, type] : standardKeysOf(checkpoint))
    if (key.find('*') == std::string::npos && !checkpoint.findMetadata(key)) keys.push_back(key);
  return keys;
}

LlamaCppNeeds::LlamaCppNeeds(const Checkpoint& source)
    : architecture_(source.isGguf() ? architectureOf(source) : "") {
  size_t matrices = 0;
  for (const TensorInfo& tensor : source.tensors) {
    if (architecture_.empty() || !isWeightMatrix(tensor)) continue;
    ++matrices;
    if (tensor.dtype == DType::F32) leftInF32_.insert(tensor.name);
  }
  if (2 * leftInF32_.size() >= matrices) leftInF32_.clear();
}

bool LlamaCppNeeds::allowsCast(const TensorInfo& tensor, DType target) const {
  if (architecture_.empty() || takesAnyDType(tensor)) return true;
  // Some convolutions take only F16 kernels and some only F32, but none takes BF16.
  const bool isKernel = tensor.shape.size() > 2;
  if (target == DType::F32) return !isKernel || tensor.dtype != DType::F16;
  if (isKernel || !isWeightMatrix(tensor) || hasFixedDType(tensor)) return false;
  // Each kind of projector has needs of its own, so a name that is not known is left alone there.
  return architecture_ != "clip" && !leftInF32_.contains(tensor.name);
}

bool isSplitKey(std::string_view key) {
  return !key.empty() && isAmong(key, "split.no split.count split.tensors.count");
}

}  // namespace loupe
