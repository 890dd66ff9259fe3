#pragma once

#include "model/compare/difference.h"

namespace loupe {

/// Sums in doubles and takes every value for finite. If one is not, neither are the sums.
Difference sumDifferences(std::span<const float> a, std::span<const float> b);
Difference sumDifferences(std::span<const double> a, std::span<const double> b);

/// Straight from the stored bytes, so that waiting for memory overlaps with the sums.
Difference sumBrainFloatDifferences(Bytes a, Bytes b);

}  // namespace loupe
