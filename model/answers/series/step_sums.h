#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/base/work/work.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// What is measured of one tensor at one step. NaN and Inf are left out of all but their counts.
struct StepValues {
  double rms = 0;
  double maxAbs = 0;
  int64_t nan = 0;
  int64_t inf = 0;
  /// The relative RMSE from the step before, if that has the tensor in the same shape.
  std::optional<double> change;
  int64_t finite = 0;
};

/// Reads each value of these tensors of one shape once. Each is set against the one before it.
std::vector<StepValues> measureSteps(std::span<const TensorPtr> steps, const Work& work);

struct TileSums {
  double squares = 0;
  double largest = 0;
  double gapSquares = 0;
};

/// Takes every value for finite. If one is not, neither are the sums.
TileSums sumTile(std::span<const float> before, std::span<const float> now);

}  // namespace loupe
