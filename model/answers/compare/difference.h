#pragma once

#include <optional>

#include "model/base/work/work.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// How B differs from A. The sums cover the positions where both values are finite.
struct Difference {
  int64_t finite = 0;
  /// NaN equals NaN.
  int64_t unequal = 0;
  /// Unequal where at least one side is NaN or infinite.
  int64_t unequalNotFinite = 0;
  Wide largest = 0;
  Wide sum = 0;  ///< of b - a
  Wide squares = 0;
  Wide squaresOfA = 0;
  Wide squaresOfB = 0;
  /// Of the tiles in which B is nothing like A: their values, and their share of `squares`.
  int64_t wreckedValues = 0;
  double wreckedSquares = 0;

  void add(const Scalar& a, const Scalar& b);
  void merge(const Difference& other);

  double maxAbs() const;
  double rmse() const;
  /// Over the root mean square of A. Infinite if only A is all zeros.
  double relativeRmse() const;
  /// Nothing if a side is all zeros.
  std::optional<double> cosine() const;
  Wide dotProduct() const { return (squaresOfA + squaresOfB - squares) / 2; }
};

/// Reads every value of two tensors of one shape.
Difference measureDifference(const Tensor& a, const Tensor& b, const Work& work);

/// Sums in doubles and takes every value for finite. If one is not, neither are the sums.
Difference sumDifferences(std::span<const float> a, std::span<const float> b);
Difference sumDifferences(std::span<const double> a, std::span<const double> b);

/// Straight from the stored bytes, so that waiting for memory overlaps with the sums.
Difference sumBrainFloatDifferences(Bytes a, Bytes b);

}  // namespace loupe
