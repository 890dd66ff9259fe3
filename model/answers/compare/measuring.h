#pragma once

#include "model/answers/compare/comparison.h"

namespace loupe {

/// After its transforms. Throws an Error if it cannot be decoded.
TensorPtr openSide(const PairSide& side);
/// The two sides after their transforms, in their common shape if they have one. Throws an Error if one
/// cannot be decoded.
std::array<TensorPtr, 2> openSides(const Pair& pair);

/// Measures each pending pair in place and announces its number, in order and on the
/// calling thread. A pair comes again if it turns out to hold another's values. Outliers are not flagged.
void measurePairs(Comparison& comparison, const Work& work, const std::function<void(size_t)>& announce);

/// Measures the pending pairs, and judges their errors.
void measureAll(Comparison& comparison, const Work& work);
/// Flags the outliers among measured weights, or the first divergence of activations.
void judgeErrors(Comparison& comparison);

}  // namespace loupe
