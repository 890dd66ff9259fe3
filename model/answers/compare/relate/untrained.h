#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// Pruning, quantising, rescaling and blending also give a change of full rank. This says which of them most
/// of a few changed matrices look like, or None if they may have been trained.
Relation::Doubt doubtAboutTraining(std::span<Pair* const> matrices, const Work& work);

}  // namespace loupe
