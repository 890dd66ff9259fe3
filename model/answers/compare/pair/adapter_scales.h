#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// For two adapters whose factors are paired. Where those differ but their updates agree, the updates are
/// paired in their place. Any other difference of scale becomes a change of the settings.
void compareScales(Comparison& comparison, const Work& work);

}  // namespace loupe
