#pragma once

#include "model/answers/analysis/statistics.h"
#include "model/answers/series/series.h"

namespace loupe {

/// How one tensor's values are spread at each step, over the same bins.
struct HistogramsOverTime {
  struct Column {
    /// Empty if the tensor cannot be read at that step.
    std::vector<int64_t> counts;
    /// How many finite values lie beyond the bins.
    int64_t outside = 0;
  };

  /// It fits most steps, so that a blow-up does not squeeze the others into one bin.
  Interval range;
  std::vector<Column> columns;
};

HistogramsOverTime histogramsOf(const Series& series, const Series::Track& track, const Work& work);

}  // namespace loupe
