#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// Where most pairs of half precision and F32 are identical, each of the others was either rounded or
/// changed. This finds out which, and gives the numbers of those that were changed.
std::vector<size_t> checkDoubtfulCasts(Comparison& comparison, const Work& work);

}  // namespace loupe
