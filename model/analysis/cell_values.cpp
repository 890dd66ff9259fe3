#include "model/analysis/cell_values.h"

namespace loupe {

CellValues::CellValues(const Tensor& tensor, const Plane& plane, const Patch& patch,
                       const std::stop_token& stop)
    : patch_(patch),
      transposed_(plane.isTransposed()),
      values_(readExactly(tensor, plane.regionOf(patch), stop)) {}

const Scalar* CellValues::find(int64_t row, int64_t column) const {
  row -= patch_.rows.start;
  column -= patch_.columns.start;
  if (row < 0 || row >= patch_.rows.count || column < 0 || column >= patch_.columns.count) return nullptr;
  return &values_[transposed_ ? column * patch_.rows.count + row : row * patch_.columns.count + column];
}

}  // namespace loupe
