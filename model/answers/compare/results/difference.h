#pragma once

#include <optional>

#include "model/answers/compare/results/rounding.h"
#include "model/base/work/work.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// How a tensor differs from a reference. The sums cover the positions where both values are finite.
struct Difference {
  int64_t finite = 0;
  /// NaN equals NaN.
  int64_t unequal = 0;
  /// Unequal where at least one side is NaN or infinite.
  int64_t unequalNotFinite = 0;
  Wide largest = 0;
  Wide sum = 0;  ///< of the other values less the reference's
  Wide squares = 0;
  Wide referenceSquares = 0;
  Wide otherSquares = 0;

  void add(const Scalar& a, const Scalar& b);
  void merge(const Difference& other);
  /// With the other tensor as the reference.
  Difference reversed() const;

  double maxAbs() const;
  double rmse() const;
  /// Over the root mean square of the reference. Infinite if only that is all zeros.
  double relativeRmse() const;
  /// Nothing if a side is all zeros.
  std::optional<double> cosine() const;
  Wide dotProduct() const { return (referenceSquares + otherSquares - squares) / 2; }
};

/// Whether one must be read across the order in which it is stored.
bool areStoredCrosswise(const Tensor& a, const Tensor& b);
/// A thread that does so holds tens of megabytes, so there are few of them.
inline constexpr int kMostCrossingThreads = 4;

/// Reads every value of two tensors of one shape. The first is the reference.
Difference measureDifference(const Tensor& a, const Tensor& b, const Work& work);

struct SurveyedDifference {
  Difference difference;
  RoundingSurvey survey;

  void merge(const SurveyedDifference& later);
};

/// The same, and in that one pass sets each block and row against the rule. The values must fit floats.
SurveyedDifference surveyDifference(const Tensor& a, const Tensor& b, const RoundingRule& rule,
                                    const Work& work);

/// Sums in doubles and takes every value for finite. If one is not, neither are the sums.
Difference sumDifferences(std::span<const float> a, std::span<const float> b);
Difference sumDifferences(std::span<const double> a, std::span<const double> b);

/// Straight from the stored bytes, so that waiting for memory overlaps with the sums.
Difference sumBrainFloatDifferences(Bytes a, Bytes b);

}  // namespace loupe
