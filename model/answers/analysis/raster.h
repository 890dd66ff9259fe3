#pragma once

#include <limits>
#include <span>
#include <vector>

#include "model/answers/analysis/plane.h"
#include "model/base/work/work.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// The extremes of a block of cells. A mean would hide a lone spike; these cannot.
struct Bucket {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  bool nan = false;
  bool plusInfinity = false;
  bool minusInfinity = false;

  bool hasFinite() const { return low <= high; }
  bool isAllFinite() const { return !nan && !plusInfinity && !minusInfinity; }
  /// The extreme that is further from `centre`.
  double furthestFrom(double centre) const { return centre - low > high - centre ? low : high; }
  void add(double value);
};

/// A patch of a plane, reduced to about a bucket a pixel.
struct Raster {
  struct Request {
    Patch patch;
    int64_t rowsPerBucket = 1;
    int64_t columnsPerBucket = 1;

    bool operator==(const Request&) const = default;
  };

  Request request;
  int64_t height = 0;
  int64_t width = 0;
  std::vector<Bucket> buckets;  ///< row by row
  /// Each bucket holds only its first cell, so the picture is provisional.
  bool sampled = false;

  const Bucket& at(int64_t y, int64_t x) const { return buckets[y * width + x]; }
  Patch cellsOf(int64_t y, int64_t x) const;
  bool isReduced() const { return request.rowsPerBucket > 1 || request.columnsPerBucket > 1; }
};

/// Reads every cell of the patch.
Raster reduceToRaster(const Tensor& tensor, const Plane& plane, const Raster::Request& request,
                      const Work& work);

/// Reads a coarse grid of cells, which is quick whatever the patch's size.
Raster sampleToRaster(const Tensor& tensor, const Plane& plane, const Patch& patch, const Work& work);

struct Cell {
  int64_t row = 0;
  int64_t column = 0;
  Scalar value;
};

/// The cell that a bucket's colour stands for: a NaN, else the value furthest from `centre`.
Cell findExtremeCell(const Tensor& tensor, const Plane& plane, const Patch& patch, double centre,
                     const Work& work);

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

/// Finds the extremes of each column of `rows`, which are as long as `lows` and `highs`. Returns false, and
/// leaves them meaningless, unless all values are finite.
bool findColumnExtremes(std::span<const float> rows, std::span<float> lows, std::span<float> highs);
bool findColumnExtremes(std::span<const double> rows, std::span<double> lows, std::span<double> highs);

}  // namespace loupe
