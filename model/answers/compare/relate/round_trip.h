#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// BF16 or F16, if one side holds just the other's values rounded to that type, whatever it is stored in. The
/// pair must have been measured.
std::optional<DType> findRoundTrip(const Pair& pair, const Work& work);

}  // namespace loupe
