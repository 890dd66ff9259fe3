#pragma once

#include "model/answers/compare/results/comparison.h"

/// Whether two models have anything in common.
namespace loupe {

/// Whether the weights of a measured pair are alike enough for one to come from the other.
bool isAkin(const Pair& pair);
/// Whether nearly all of these matrices, and each table of tokens, are no more alike than chance makes them.
bool areAlikeOnlyByChance(std::span<Pair* const> matrices);
/// Whether one side may be the other with its hidden units permuted or rotated. It goes by what that would
/// keep: the angles between tokens, and the lengths of the rows.
bool mayBePermuted(std::span<Pair* const> matrices, const Work& work);

}  // namespace loupe
