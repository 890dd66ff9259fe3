#pragma once

#include "model/compare/comparison.h"

namespace loupe {

/// The two sides after their transforms, in their common shape if they have one. Throws an Error if one
/// cannot be decoded.
std::array<TensorPtr, 2> openSides(const Pair& pair);

/// Reads the values of each pending pair, and hands over its number and its final form, in order and on the
/// calling thread. Outliers are not flagged, since that takes all the pairs.
void measurePairs(const Comparison& comparison, const Work& work,
                  const std::function<void(size_t, Pair)>& receive);

/// Measures the pending pairs in place, and flags the outliers.
void measureAll(Comparison& comparison, const Work& work);

}  // namespace loupe
