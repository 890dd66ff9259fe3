#pragma once

#include <optional>
#include <vector>

#include "model/answers/analysis/statistics.h"

namespace loupe {

inline constexpr int kDefaultBins = 256;
inline constexpr int kMostBins = 65536;

/// Bin i counts the values from edge i up to, but not including, edge i + 1. The last bin includes its upper
/// edge.
struct Histogram {
  std::vector<double> edges;
  std::vector<int64_t> counts;
};

/// Equal bins over `range`, or else from the minimum to the maximum. Empty if no value is finite.
Histogram computeHistogram(const Tensor& tensor, const Statistics& statistics, int bins,
                           std::optional<Interval> range, const Work& work);

}  // namespace loupe
