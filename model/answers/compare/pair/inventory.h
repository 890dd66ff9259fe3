#pragma once

#include <unordered_map>

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// One side's tensors, and how much of each has found a partner.
class Inventory {
public:
  explicit Inventory(const Checkpoint& checkpoint);

  const Checkpoint& checkpoint() const { return checkpoint_; }
  bool isUntouched(const TensorInfo& tensor) const { return !uses_.contains(&tensor); }
  /// How many of its values have no partner.
  int64_t valuesLeft(const TensorInfo& tensor) const;
  /// The first expert of a stack that no piece was taken from, and how many such there are. Nothing unless
  /// only whole experts were taken.
  std::optional<std::pair<int64_t, int64_t>> expertsLeft(const TensorInfo& stack) const;

  /// Those whose names differ at most in their wrappers. Just that name comes first.
  std::vector<const TensorInfo*> named(std::string_view name) const;

  /// Whether the piece that the side's transforms select has no partner yet.
  bool isFree(const PairSide& side) const;
  void take(const PairSide& side);

private:
  struct Use {
    int64_t values = 0;
    /// The pieces that were taken out of it, by their transforms.
    std::set<std::string> pieces;
    /// The places that were filled, by expert.
    std::multimap<int64_t, Region> places;
  };

  const Checkpoint& checkpoint_;
  std::unordered_map<std::string_view, std::vector<const TensorInfo*>> byBareName_;
  std::unordered_map<const TensorInfo*, Use> uses_;
};

}  // namespace loupe
