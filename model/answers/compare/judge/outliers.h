#pragma once

#include "model/answers/compare/results/pair.h"

namespace loupe {

/// Whether a part of the values is nothing like its source, while the rest is.
bool isPartlyDamaged(const Pair& pair);
/// Whether two values that share a scale have changed places, which no rounding does.
bool isOutOfOrder(const Pair& pair);
/// A row that is scaled more unlike the others than rounding explains. Its factor is relative to theirs.
std::optional<RowFactor> scaledRowOf(const Pair& pair);
/// The relative RMSE of a change to the whole tensor at which its error would stand out.
double smallestSeenChangeOf(const Pair& pair);
/// Whether the error is more than the dtypes explain. Needs the suspicions that `flagOutliers` gives.
bool isBeyondDTypes(const Pair& pair);

/// Gives a suspicion to each measured pair whose error is far above what its dtypes cost, or far above that
/// of the same role in the other layers, or that differs where most pairs of its dtypes are identical.
void flagOutliers(std::vector<Pair>& pairs);

}  // namespace loupe
