#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

inline constexpr int kHighestSavedRank = 512;

struct SavedLora {
  int64_t rank = 0;
  int64_t targets = 0;
  /// Of the sum of the squares of B - A, over all weights.
  double heldShare = 0;
  /// Whether the dtypes usually cost as much as it does not hold.
  bool mayRestBeRounding = false;
  /// How many changed tensors it has nothing for.
  int64_t leftOut = 0;

  /// "a LoRA of rank 16 for 90 weights, which holds 99.7% of the change"
  std::string text() const;
};

/// Why no adapter can be made of a comparison that has been related. Empty if one can.
std::string obstacleToLora(const Comparison& comparison);
/// The highest that was found, or for a bound the next power of 2. Nothing for a change of full rank.
std::optional<int64_t> suggestedRankOf(const Comparison& comparison);

/// Writes an adapter that PEFT can apply to A: the best approximation of B - A with that rank. The folder
/// must be new or empty. Throws an Error, and then leaves nothing behind.
SavedLora saveLora(const Comparison& comparison, int64_t rank, const std::string& folder, const Work& work);

}  // namespace loupe
