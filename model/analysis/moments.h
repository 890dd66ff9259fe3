#pragma once

#include <cstdint>
#include <limits>

namespace loupe {

/// The counts, range and moments of some values. A long double holds any 64-bit integer and any square of a
/// double, so nothing overflows and no extreme is rounded.
struct Moments {
  int64_t finite = 0;
  int64_t nan = 0;
  int64_t infinite = 0;
  int64_t zeros = 0;
  long double min = std::numeric_limits<long double>::infinity();
  long double max = -std::numeric_limits<long double>::infinity();
  long double mean = 0;
  /// The sum of squared distances from the mean: unlike a sum of squares, it survives a mean far from zero.
  long double spread = 0;

  void add(long double value, int64_t times = 1);
  void merge(const Moments& other);
};

}  // namespace loupe
