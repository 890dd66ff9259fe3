#include "model/answers/compare/report/quantise_flags.h"

#include <map>
#include <set>

#include "model/answers/compare/report/byte_budget.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

DType typeForRows(DType wanted, int64_t length) {
  if (length % traitsOf(wanted).blockValues == 0) return wanted;
  if (length % traitsOf(DType::Q8_0).blockValues != 0) return DType::F16;
  return wanted == DType::Q5_K ? DType::Q5_1 : DType::Q8_0;
}

/// llama-quantize puts a pattern in lower case, and other signs would mean something to it or to the shell.
bool canBeNamed(const TensorInfo& tensor) {
  return traitsOf(tensor.dtype).hasBlocks() && tensor.shape.size() > 1 &&
         tensor.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") == std::string::npos;
}

std::string flagFor(const std::string& name, DType dtype) {
  const std::string type = lowerCase(traitsOf(dtype).name);
  if (name == "token_embd.weight") return "--token-embedding-type " + type;
  if (name == "output.weight") return "--output-tensor-type " + type;
  std::string pattern;
  for (const char letter : name) pattern += letter == '.' ? "\\." : std::string(1, letter);
  return fmt::format("--tensor-type '^{}$={}'", pattern, type);
}

/// llama-quantize gives finer types to some layers by counting tensors, and does not count those that a flag
/// names. So these flags keep the others as they are.
std::vector<std::string> flagsThatKeepTheMix(const Checkpoint& gguf,
                                             const std::set<const TensorInfo*>& raised) {
  constexpr std::string_view kBlock = "blk.";
  std::map<std::string, std::map<DType, std::vector<std::string>>> layersByRole;
  for (const TensorInfo& tensor : gguf.tensors) {
    const size_t dot = tensor.name.find('.', kBlock.size());
    if (!tensor.name.starts_with(kBlock) || dot == std::string::npos || !canBeNamed(tensor)) continue;
    auto& layers = layersByRole[tensor.name.substr(dot)][tensor.dtype];
    if (!raised.contains(&tensor)) layers.push_back(tensor.name.substr(kBlock.size(), dot - kBlock.size()));
  }
  std::vector<std::string> flags;
  for (const auto& [role, byType] : layersByRole)
    for (const auto& [dtype, layers] : byType)
      if (byType.size() > 1 && !layers.empty())
        flags.push_back(flagFor(fmt::format("blk.({}){}", joined(layers, "|"), role), dtype));
  return flags;
}

QuantiseFlags flagsFor(const Checkpoint& gguf, std::span<const Raise> raises) {
  std::vector<std::string> flags;
  std::set<const TensorInfo*> raised;
  int64_t added = 0;
  for (const auto& [tensor, dtype] : raises) {
    const int64_t growth = traitsOf(dtype).bytesFor(tensor->count()) - tensor->bytes;
    if (growth <= 0 || !raised.insert(tensor).second) continue;
    flags.push_back(flagFor(tensor->name, dtype));
    added += growth;
  }
  if (!flags.empty()) std::ranges::move(flagsThatKeepTheMix(gguf, raised), std::back_inserter(flags));
  return {joined(flags, " "), added, std::ssize(raised)};
}

}  // namespace

QuantiseFlags quantiseFlagsFor(const Comparison& comparison, std::span<const int> pairs, DType wanted) {
  const CheckpointPtr& gguf = comparison.checkpoints[comparison.converted()];
  if (!gguf || !gguf->isGguf()) return {};
  std::vector<Raise> raises;
  for (const int number : pairs)
    if (const TensorInfo* tensor = comparison.pairs[number].converted.tensor; tensor && canBeNamed(*tensor))
      raises.push_back({tensor, typeForRows(wanted, tensor->shape.back())});
  return flagsFor(*gguf, raises);
}

QuantiseFlags quantiseFlagsWithin(const Comparison& comparison, int64_t budget) {
  const CheckpointPtr& gguf = comparison.checkpoints[comparison.converted()];
  if (!gguf || !gguf->isGguf()) return {};
  std::vector<const Pair*> pairs;
  for (const Pair& pair : comparison.pairs)
    if (pair.difference() && canBeNamed(*pair.converted.tensor)) pairs.push_back(&pair);
  return flagsFor(*gguf, bestRaisesWithin(pairs, *gguf, budget));
}

}  // namespace loupe
