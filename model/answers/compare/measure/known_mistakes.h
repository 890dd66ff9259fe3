#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// A known mistake that accounts for the measured difference, down to what the dtypes cost. The tensors are
/// the match's sides after their transforms.
std::optional<Mistake> findMistake(const Match& match, const Difference& difference,
                                   const TensorPair& tensors, const HeadCounts& heads, const Work& work);
/// A factor that is too near 1 to stand out from the error of quantising, but shows in the mean over all
/// blocks.
std::optional<Mistake> findFactorWithinRounding(const Match& match, const Difference& difference,
                                                const RoundingSurvey& survey);
/// A known mistake for sides whose shapes differ.
std::optional<Mistake> findShapeMistake(const Match& match, const TensorPair& tensors, const Work& work);

/// Whether an error that remains is only the dtypes' own, and much less than the error before.
bool isAccountedFor(const Match& match, double remaining, double before);
/// The relative RMSE of two tensors of one shape.
double errorBetween(const TensorPair& tensors, const Work& work);

}  // namespace loupe
