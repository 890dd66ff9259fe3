#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// Flags the outliers among measured weights, or the first divergence of activations.
void judgeErrors(Comparison& comparison);
/// The second stage and the third, for a caller that shows nothing meanwhile.
void measureAndJudge(Comparison& comparison, const Work& work);

}  // namespace loupe
