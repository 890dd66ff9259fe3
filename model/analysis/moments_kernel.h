#pragma once

#include <span>

#include "model/analysis/moments.h"

namespace loupe {

/// Sums in doubles, so the squares of the values must neither overflow nor vanish.
Moments momentsOf(std::span<const float> values);
Moments momentsOf(std::span<const double> values);

}  // namespace loupe
