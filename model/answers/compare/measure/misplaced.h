#pragma once

#include "model/answers/compare/results/pair.h"

namespace loupe {

/// For measured pairs that differ far more than their dtypes explain, looks for the tensor of the source
/// whose values the converted side holds, and verifies it. Gives the numbers of the pairs that it has
/// explained.
std::vector<size_t> explainMisplaced(std::vector<Pair>& pairs, const Work& work);

}  // namespace loupe
