#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "model/base/tensor/shape.h"

namespace loupe {

/// Evenly spaced positions along one axis.
struct Range {
  int64_t start = 0;
  int64_t count = 1;
  int64_t step = 1;

  int64_t at(int64_t i) const { return start + i * step; }
  bool operator==(const Range&) const = default;
};

/// A range along each axis of a tensor. Its values are read in row-major order.
using Region = std::vector<Range>;

Region wholeRegion(const Shape& shape);
Region regionAt(const Index& index);
int64_t valueCount(const Region& region);
/// Whether it has a value, and none outside the shape.
bool liesWithin(const Region& region, const Shape& shape);
/// The index in the tensor of the region's `position`-th value.
Index indexAt(const Region& region, int64_t position);

/// Cuts a region into tiles of at most `tileValues` values, so that memory does not depend on its size.
class Tiling {
public:
  /// The tiles follow each other in row-major order.
  Tiling(const Region& region, int64_t tileValues);
  /// The tiles are long along the axes with the shortest strides, so that each is compact in storage.
  Tiling(Region region, int64_t tileValues, const Strides& strides);
  /// The tiles have this shape, or less at the edges.
  Tiling(const Region& region, Shape tileShape);

  int64_t size() const { return size_; }
  Region tile(int64_t number) const;

private:
  Region region_;
  std::vector<size_t> axes_;
  Shape tileShape_;
  int64_t size_ = 1;
};

struct Slice {
  Region region;
  Shape shape;  ///< without the axes that a single index removed
};

/// Applies NumPy's basic indexing, such as "1,:,-8:,::2", to a shape.
Slice parseSlice(std::string_view spec, const Shape& shape);
/// The same, with one number for each axis.
Index parseIndex(std::string_view spec, const Shape& shape);
/// The reverse: "3,70,12".
std::string indexText(const Index& index);

}  // namespace loupe
