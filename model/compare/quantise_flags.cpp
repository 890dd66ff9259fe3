#include "model/compare/quantise_flags.h"

#include <set>

#include "model/tensor/text.h"

namespace loupe {
namespace {

DType typeForRows(DType wanted, int64_t length) {
  if (length % traitsOf(wanted).blockValues == 0) return wanted;
  if (length % traitsOf(DType::Q8_0).blockValues != 0) return DType::F16;
  return wanted == DType::Q5_K ? DType::Q5_1 : DType::Q8_0;
}

std::string flagFor(const std::string& name, DType dtype) {
  const std::string type = lowerCase(traitsOf(dtype).name);
  if (name == "token_embd.weight") return "--token-embedding-type " + type;
  if (name == "output.weight") return "--output-tensor-type " + type;
  std::string pattern;
  for (const char letter : name) pattern += letter == '.' ? "\\." : std::string(1, letter);
  return fmt::format("--tensor-type '^{}$={}'", pattern, type);
}

}  // namespace

QuantiseFlags quantiseFlagsFor(const Comparison& comparison, std::span<const int> pairs, DType wanted) {
  std::vector<std::string> flags;
  std::set<const TensorInfo*> seen;
  int64_t added = 0;
  for (const int number : pairs) {
    const TensorInfo* tensor = comparison.pairs[number].sides[comparison.converted()].tensor;
    // llama-quantize puts a pattern in lower case, and other signs would mean something to it or to the
    // shell.
    if (!tensor || !comparison.checkpoints[comparison.converted()]->isGguf() ||
        !traitsOf(tensor->dtype).hasBlocks() || tensor->shape.size() < 2 ||
        tensor->name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") != std::string::npos ||
        !seen.insert(tensor).second)
      continue;
    const DType dtype = typeForRows(wanted, tensor->shape.back());
    const int64_t growth = traitsOf(dtype).bytesFor(tensor->count()) - tensor->bytes;
    if (growth <= 0) continue;
    flags.push_back(flagFor(tensor->name, dtype));
    added += growth;
  }
  return {joined(flags, " "), added};
}

}  // namespace loupe
