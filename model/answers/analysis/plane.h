#pragma once

#include <optional>
#include <string>

#include "model/base/tensor/region.h"

namespace loupe {

/// A rectangle of a plane's cells. Its ranges step by 1, unless it is a sample.
struct Patch {
  Range rows;
  Range columns;

  int64_t cells() const { return rows.count * columns.count; }
  bool operator==(const Patch&) const = default;
};

/// A two-dimensional cut through a tensor. Without a row axis it has one row; likewise for columns.
struct Plane {
  enum class Lines : uint8_t { Rows, Columns };

  Shape shape;
  std::optional<size_t> rowAxis;
  std::optional<size_t> columnAxis;
  Index fixed;  ///< the position along each of the other axes

  /// The axis of the tensor that numbers those lines.
  std::optional<size_t> axisOf(Lines lines) const { return lines == Lines::Rows ? rowAxis : columnAxis; }

  /// The cut that shows most: the last two axes, or the longest two if those are as small as a convolution's
  /// kernel.
  static Plane initial(const Shape& shape);

  /// Reads what `text` writes. Throws an Error if it does not suit the shape.
  static Plane parse(std::string_view text, const Shape& shape);

  /// For each axis its position, "rows" or "columns": "3,columns,rows".
  std::string text() const;
  int64_t rows() const { return rowAxis ? shape[*rowAxis] : 1; }
  int64_t columns() const { return columnAxis ? shape[*columnAxis] : 1; }
  Patch whole() const { return {{.count = rows()}, {.count = columns()}}; }
  /// Whether a region's values arrive column by column.
  bool isTransposed() const { return rowAxis && columnAxis && *rowAxis > *columnAxis; }

  /// All its cells. Its shape has the axes in the tensor's order, even if the plane is transposed.
  Slice slice() const;
  Region regionOf(const Patch& patch) const;
  Index indexOf(int64_t row, int64_t column) const;
  /// The row and column of an index.
  std::pair<int64_t, int64_t> cellOf(const Index& index) const;
  bool operator==(const Plane&) const = default;
};

}  // namespace loupe
