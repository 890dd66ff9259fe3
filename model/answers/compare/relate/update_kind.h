#pragma once

#include "model/answers/compare/results/comparison.h"

/// Whether the changes in a model's matrices are of low rank or of full rank.
namespace loupe {

/// How many of the changed matrices are looked at.
enum class Coverage : uint8_t { FewOfEachRole, EveryTensor };

struct RankedPair {
  Pair* pair = nullptr;
  /// Nothing if its change is confined to a few rows or columns.
  std::optional<RankEstimate> estimate;
};

/// It takes small samples first, and large ones where those may show more. `unseenRounding` is as for
/// `estimateRank`.
std::vector<RankedPair> rankChanges(std::span<Pair* const> matrices, double unseenRounding, Coverage coverage,
                                    const Work& work);

/// Those of the matrices that pass for `rounded`, but have the role of a target and a change of low rank.
std::vector<RankedPair> findWeakerTargets(std::span<Pair* const> rounded, std::span<Pair* const> targets,
                                          const Work& work);

/// What besides the ranks speaks for training the whole model.
struct OtherChanges {
  bool haveNormsChanged = false;
  bool hasEmbeddingChanged = false;
};

/// At most one of them is set.
struct UpdateKind {
  std::optional<LowRankUpdate> lowRank;
  std::optional<Training> training;
};

UpdateKind kindOfUpdate(std::span<const RankedPair> ranked, OtherChanges others);

}  // namespace loupe
