#pragma once

#include <vector>

#include "model/analysis/plane.h"
#include "model/decode/tensor.h"

namespace loupe {

/// The exact values of a small patch of a plane.
class CellValues {
public:
  CellValues(const Tensor& tensor, const Plane& plane, const Patch& patch, const std::stop_token& stop);

  const Patch& patch() const { return patch_; }
  /// Takes a row and column of the plane. Null outside the patch.
  const Scalar* find(int64_t row, int64_t column) const;

private:
  Patch patch_;
  bool transposed_;
  std::vector<Scalar> values_;
};

}  // namespace loupe
