#include "model/health/checks.h"

#include <algorithm>

#include "model/tensor/text.h"

namespace loupe {

bool isIncomplete(const Checkpoint& checkpoint) {
  return std::ranges::any_of(checkpoint.findings, [](const Finding& finding) {
    return finding.code == codes::kMissingShard || finding.code == codes::kBadHeader;
  });
}

bool isPackedCodes(const TensorInfo& tensor) {
  if (tensor.recipe || !tensor.caveat.empty()) return !tensor.recipe;
  // bitsandbytes flattens its codes to one column, of whichever dtype the trainer wanted.
  const bool isColumn = tensor.shape.size() == 2 && tensor.shape[1] == 1;
  return isColumn || (isInteger(traitsOf(tensor.dtype).kind) && tensor.dtype != DType::I8);
}

std::string shapeText(const Shape& shape, bool withNe) {
  return bracketed(shape) +
         (withNe && shape.size() > 1 ? fmt::format(" (ne {})", bracketed(reversed(shape))) : "");
}

}  // namespace loupe
