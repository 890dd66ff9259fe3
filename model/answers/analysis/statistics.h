#pragma once

#include <optional>
#include <vector>

#include "model/base/work/work.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

struct ValueCount {
  float value;
  int64_t count;
};

/// Whether the tensor has elements of 16 bits or fewer, and enough of them that counting beats decoding.
bool isWorthCounting(const Tensor& tensor);

/// How often each bit pattern occurs, NaN and infinity included, in no order. Every statistic follows from
/// these.
std::vector<ValueCount> countValues(const Tensor& tensor, const Work& work);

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
    /// The excess over a normal distribution's. Nothing if all values are equal.
    std::optional<double> kurtosis;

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
/// The same without `valueCounts`. It is quicker where no histogram will follow.
Statistics computeSummary(const Tensor& tensor, const Work& work);

}  // namespace loupe
