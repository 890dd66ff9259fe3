#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// The same weight in each of several models, in one layout.
struct MixPiece {
  /// The parents', and last the target's.
  std::vector<PairSide> sides;

  /// In the shape that they share. Throws an Error if they share none, or one cannot be decoded.
  std::vector<TensorPtr> open() const;
};

struct MixPieces {
  std::vector<MixPiece> pieces;
  /// The target's tensors that some parent has nothing for.
  TensorList unmatched;
  /// Those that the pieces point into.
  std::vector<CheckpointPtr> checkpoints;
};

/// Pairs as a comparison does, across formats. The target comes last.
MixPieces findMixPieces(std::span<const ModelPtr> models, const Work& work);

}  // namespace loupe
