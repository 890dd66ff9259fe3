#pragma once

#include "model/compare/comparison.h"

namespace loupe {

/// Names a known mistake that accounts for the pair's measured difference, down to what its dtypes cost.
/// Empty if none does. The tensors are the pair's sides after their transforms.
std::string findMistake(const Pair& pair, const Difference& difference,
                        const std::array<TensorPtr, 2>& tensors, const HeadCounts& counts, const Work& work);

/// The same for sides whose shapes differ.
std::string findShapeMistake(const Pair& pair, const std::array<TensorPtr, 2>& tensors, const Work& work);

}  // namespace loupe
