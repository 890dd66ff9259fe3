#pragma once

#include "model/base/work/work.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// How well a multiple of an update explains merged - base. Places where a value is not finite are left out.
struct UpdateFit {
  struct Estimate {
    double factor = 0;
    double standardError = 0;
  };

  /// By least squares.
  Estimate plain;
  /// By least squares in units of each value's own size, which suits floats. Rounding to a narrow float
  /// swallows small changes to large weights, which pulls the plain factor towards 0, but keeps those to
  /// weights near zero.
  Estimate relative;
  /// The standard error of `relative` if each value were off by its own size.
  double resolution = 0;

  /// Roots of sums of squares.
  double update = 0;
  double merged = 0;
  double leftover = 0;  ///< after the plain factor
  int64_t notFinite = 0;
  int64_t count = 0;
  /// The places where the update is not zero, and those of them where the merged value is the base's.
  int64_t targeted = 0;
  int64_t unchanged = 0;
  /// BF16 or F16, if the merged values have no more digits than that.
  std::optional<DType> narrowestFloat;
};

/// The three have one shape.
UpdateFit fitUpdate(const Tensor& base, const Tensor& merged, const Tensor& update, const Work& work);

}  // namespace loupe
