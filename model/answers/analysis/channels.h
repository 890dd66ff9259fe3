#pragma once

#include <vector>

#include "model/base/work/work.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// The finite values at one index of an axis. With none, its numbers are NaN.
struct Channel {
  double rms = 0;
  double mean = 0;
  double largest = 0;  ///< in magnitude
  int64_t notFinite = 0;
};

using Channels = std::vector<Channel>;

/// One for each index of the axis, over all the other axes. Throws an Error past the limit.
Channels measureChannels(const Tensor& tensor, size_t axis, const Work& work);

/// For each row or column of a matrix, the root mean square of its distance from the mean of them all.
std::vector<double> distancesFromMean(const Tensor& matrix, size_t axis, const Work& work);

/// One entry for each column.
struct ColumnSums {
  std::span<double> sums;
  std::span<double> squares;
  std::span<double> largest;
  std::span<int64_t> notFinite;
};

/// Adds the finite values of each column of `rows`, and counts the others.
void addColumns(std::span<const float> rows, const ColumnSums& columns);
void addColumns(std::span<const double> rows, const ColumnSums& columns);

struct LineSums {
  double sum = 0;
  double squares = 0;
  double largest = 0;
};

/// The sum is not finite if a value is not.
LineSums sumLine(std::span<const float> values);
LineSums sumLine(std::span<const double> values);

}  // namespace loupe
