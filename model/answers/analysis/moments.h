#pragma once

#include <cstdint>
#include <span>

#include "model/answers/analysis/stored_values.h"
#include "model/base/tensor/wide.h"

namespace loupe {

/// The counts, range and moments of some values.
struct Moments {
  int64_t finite = 0;
  int64_t nan = 0;
  int64_t infinite = 0;
  int64_t zeros = 0;
  Wide min = HUGE_VAL;
  Wide max = -HUGE_VAL;
  Wide sum = 0;
  /// The sum of squared distances from the mean: unlike a sum of squares, it survives a mean far from zero.
  Wide spread = 0;
  /// The same for the third and the fourth powers.
  Wide cubes = 0;
  Wide fourths = 0;

  Wide mean() const { return sum / finite; }
  void add(const Wide& value, int64_t times = 1);
  void merge(const Moments& other);
};

/// Sums in doubles, so the fourth powers of the values must neither overflow nor vanish.
Moments momentsOf(std::span<const Unaligned<float>> values);
Moments momentsOf(std::span<const Unaligned<double>> values);
Moments momentsOf(std::span<const BrainFloat> values);

}  // namespace loupe
