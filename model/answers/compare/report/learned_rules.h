#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// The pairs that were inferred from the values, as the text of a map file. One rule serves all the layers
/// and experts that it holds for. Empty if nothing was inferred.
std::string learnedRules(const Comparison& comparison);

}  // namespace loupe
