#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// Gives each pending pair its measurement and announces its number, in order and on the calling thread. A
/// pair comes again if the other pairs tell more about it.
void measurePairs(Comparison& comparison, const Work& work, const std::function<void(size_t)>& announce);

}  // namespace loupe
