#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// What has become of the common direction in one weight.
struct DirectionInWeight {
  Pair* pair = nullptr;
  double removedShare = 0;
  /// Whether the weight has no other change than that.
  bool isOnlyChange = false;
};

struct DirectionSearch {
  RemovedDirection summary;
  /// Those that have lost it.
  std::vector<DirectionInWeight> weights;
};

/// Whether the pair is a matrix that may write to the residual stream.
bool mayWriteToResidual(const Pair& pair);

/// Looks for one direction of the residual stream that has been projected out of these weights. The
/// direction comes from some columns of a few, and is tested on other columns of each.
std::optional<DirectionSearch> findRemovedDirection(std::span<Pair* const> pairs,
                                                    const Comparison& comparison, const Work& work);

}  // namespace loupe
