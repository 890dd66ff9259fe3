#include "model/base/tensor/tensor_info.h"

#include <algorithm>

#include "model/base/tensor/graph_use.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"

namespace loupe {

std::string_view TensorInfo::dtypeName() const {
  if (recipe) return recipe->typeName;
  return unknownTypeName.empty() ? traitsOf(dtype).name : unknownTypeName;
}

std::string TensorInfo::typeText() const {
  return printable(dtypeName(), 300) + (caveat.empty() ? "" : fmt::format(" ({})", caveat));
}

int64_t TensorInfo::count() const {
  return isSoundShape(shape) ? elementCount(shape) : 0;
}

int64_t TensorInfo::extent() const {
  if (count() == 0 || dtype == DType::Unknown) return bytes;
  // Saturates, so that absurd strides read as "larger than any file".
  int64_t last = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t steps = shape[axis] - 1;
    if (steps > 0) last += std::min(strides[axis], limits::kElements.most / steps) * steps;
  }
  return traitsOf(dtype).bytesFor(std::min(last, limits::kElements.most) + 1);
}

bool TensorInfo::isContiguous() const {
  if (count() == 0) return true;
  const Strides contiguous = contiguousStrides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] > 1 && strides[axis] != contiguous[axis]) return false;
  return true;
}

TensorList TensorInfo::storedPieces() const {
  if (!chunks) return {this};
  TensorList pieces(chunks->size());
  std::ranges::transform(*chunks, pieces.begin(), [](const Chunk& chunk) { return &chunk.values; });
  return pieces;
}

void TensorInfo::setShape(Shape newShape) {
  limits::kRank.enforce(newShape.size());
  shape = std::move(newShape);
  if (!isSoundShape(shape)) {
    strides.assign(shape.size(), 0);
    setFault(codes::kBadShape, fmt::format("the shape {} is negative or impossibly large", bracketed(shape)));
    return;
  }
  strides = contiguousStrides(shape);
  if (dtype != DType::Unknown) bytes = traitsOf(dtype).bytesFor(count());
}

void TensorInfo::setFault(FindingCode code, std::string message) {
  if (!fault) fault = std::make_shared<Finding>(Finding{code, std::move(message)});
}

bool TensorInfo::isTransposedByExport() const {
  return graphUse && graphUse->isTransposed && shape.size() == 2;
}

bool TensorInfo::isGraphConstant() const {
  return graphUse && graphUse->isConstant;
}

}  // namespace loupe
