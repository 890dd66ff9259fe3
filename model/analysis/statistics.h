#pragma once

#include <optional>
#include <vector>

#include "model/analysis/value_counts.h"

namespace loupe {

struct Interval {
  double low = 0;
  double high = 0;

  bool operator==(const Interval&) const = default;
};

/// Exact statistics of all of a tensor's values. A complex value counts by its magnitude.
struct Statistics {
  struct Finite {
    Scalar min;
    Scalar max;
    double mean = 0;
    double std = 0;  ///< of the population

    Interval range() const { return {toDouble(min), toDouble(max)}; }
  };

  int64_t count = 0;
  int64_t nan = 0;
  int64_t inf = 0;
  int64_t zeros = 0;
  std::optional<Finite> finite;  ///< of the finite values, if there are any
  /// Where the values were counted, histograms and percentiles need no further pass.
  std::vector<ValueCount> valueCounts;

  int64_t finiteCount() const { return count - nan - inf; }
};

Statistics computeStatistics(const Tensor& tensor, const Work& work);

}  // namespace loupe
