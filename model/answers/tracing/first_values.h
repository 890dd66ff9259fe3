#pragma once

#include <Eigen/Core>

#include "model/answers/tracing/line_usage.h"

namespace loupe {

/// The first free values of a tensor. In nearly every layout, a piece starts at those of both its tensors.
struct FirstValues {
  /// Of wide lines: the first that is not constant. Of narrow ones: as many lines as fit.
  std::vector<float> values;
  /// Centred and of length 1, so the same after any offset or factor. Zeros if the values are constant.
  Eigen::Matrix<float, kWindow, 1> direction = Eigen::Matrix<float, kWindow, 1>::Zero();

  /// It has no values if the tensor cannot be read.
  static FirstValues of(const LineUsage& usage, Lines lines, const std::stop_token& stop);

  /// From 0 to 1.
  float correlationWith(const FirstValues& other) const { return std::abs(direction.dot(other.direction)); }
};

}  // namespace loupe
