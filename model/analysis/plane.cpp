#include "model/analysis/plane.h"

#include <algorithm>

namespace loupe {

Plane Plane::initial(const Shape& shape) {
  Plane plane{.shape = shape, .fixed = Index(shape.size())};
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  if (axes.empty() && !shape.empty()) axes.push_back(shape.size() - 1);

  constexpr int64_t kLargestKernel = 7;
  if (axes.size() > 2 && shape[axes.back()] <= kLargestKernel) {
    std::ranges::stable_sort(axes, {}, [&](size_t axis) { return shape[axis]; });
    std::sort(axes.end() - 2, axes.end());
  }
  if (!axes.empty()) plane.columnAxis = axes.back();
  if (axes.size() > 1) plane.rowAxis = axes[axes.size() - 2];
  return plane;
}

Region Plane::regionOf(const Patch& patch) const {
  Region region = regionAt(fixed);
  if (rowAxis) region[*rowAxis] = patch.rows;
  if (columnAxis) region[*columnAxis] = patch.columns;
  return region;
}

Index Plane::indexOf(int64_t row, int64_t column) const {
  return indexAt(regionOf({{.start = row}, {.start = column}}), 0);
}

std::pair<int64_t, int64_t> Plane::cellOf(const Index& index) const {
  return {rowAxis ? index[*rowAxis] : 0, columnAxis ? index[*columnAxis] : 0};
}

}  // namespace loupe
