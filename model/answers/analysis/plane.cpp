#include "model/answers/analysis/plane.h"

#include <algorithm>

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {

Plane Plane::initial(const Shape& shape) {
  Plane plane{.shape = shape, .fixed = Index(shape.size())};
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] > 1) axes.push_back(axis);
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

Plane Plane::parse(std::string_view text, const Shape& shape) {
  Plane plane{.shape = shape};
  std::vector<std::string> positions;
  for (const std::string_view word : split(text, ',')) {
    const std::string part = lowerCase(trimmed(word));
    const bool isAxis = (part == "rows" && !plane.rowAxis) || (part == "columns" && !plane.columnAxis);
    if (isAxis) (part == "rows" ? plane.rowAxis : plane.columnAxis) = positions.size();
    positions.push_back(isAxis ? "0" : part);
  }
  if (!plane.columnAxis || positions.size() != shape.size())
    throw Error("a plane of {} has {}: 'columns', perhaps 'rows', and a position along each other axis",
                bracketed(shape), plural(std::ssize(shape), "part"));
  plane.fixed = parseIndex(joined(positions, ","), shape);
  return plane;
}

std::string Plane::text() const {
  std::vector<std::string> parts(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    parts[axis] = axis == rowAxis ? "rows" : axis == columnAxis ? "columns" : std::to_string(fixed[axis]);
  return joined(parts, ",");
}

Slice Plane::slice() const {
  Slice slice{regionOf(whole())};
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (axis == rowAxis || axis == columnAxis) slice.shape.push_back(shape[axis]);
  return slice;
}

Region Plane::regionOf(const Patch& patch) const {
  expect(fixed.size() == shape.size(), "a position along each axis of the plane");
  Region region = regionAt(fixed);
  if (rowAxis) region[*rowAxis] = patch.rows;
  if (columnAxis) region[*columnAxis] = patch.columns;
  expect(valueCount(region) == 0 || liesWithin(region, shape), "a patch within the plane");
  return region;
}

Index Plane::indexOf(int64_t row, int64_t column) const {
  return indexAt(regionOf({{.start = row}, {.start = column}}), 0);
}

std::pair<int64_t, int64_t> Plane::cellOf(const Index& index) const {
  expect(liesWithin(regionAt(index), shape), "an index within the tensor");
  return {rowAxis ? index[*rowAxis] : 0, columnAxis ? index[*columnAxis] : 0};
}

}  // namespace loupe
