#pragma once

#include <span>

namespace loupe {

/// Finds the extremes of each column of `rows`, which are as long as `lows` and `highs`. Returns false, and
/// leaves them meaningless, unless all values are finite.
bool findColumnExtremes(std::span<const float> rows, std::span<float> lows, std::span<float> highs);
bool findColumnExtremes(std::span<const double> rows, std::span<double> lows, std::span<double> highs);

}  // namespace loupe
