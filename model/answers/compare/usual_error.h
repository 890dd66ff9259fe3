#pragma once

#include <optional>

#include "model/answers/compare/comparison.h"

namespace loupe {

/// The relative RMSE between the same weights stored in these two dtypes. Nothing if they are the same plain
/// dtype, in which case any difference is a real one, or if a dtype's cost is not known.
std::optional<double> usualError(const TensorInfo& a, const TensorInfo& b);
/// What storing a tensor's values as it does normally costs by itself. Nothing if that is not known.
std::optional<double> roundingErrorOf(const TensorInfo& tensor);

/// Whether a part of the values is nothing like its source, while the rest is.
bool isPartlyWrecked(const Pair& pair);
/// Whether the error is more than the dtypes explain. Needs the suspicions that `flagOutliers` gives.
bool isBeyondDTypes(const Pair& pair);

/// Gives a suspicion to each measured pair whose error is far above what its dtypes cost, or far above that
/// of the same role in the other layers, or that differs where most pairs of its block type are identical.
void flagOutliers(std::vector<Pair>& pairs);

}  // namespace loupe
