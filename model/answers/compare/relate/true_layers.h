#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// Finds the stacks in which B's layers are not A's of the same numbers, by samples of their weights. It then
/// pairs each of B's layers with the one that it comes from, and measures the new pairs.
std::vector<LayerOrigins> followTrueLayers(Comparison& comparison, const Work& work);

}  // namespace loupe
