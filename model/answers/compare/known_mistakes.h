#pragma once

#include "model/answers/compare/comparison.h"

namespace loupe {

struct Mistake {
  std::string hint;  ///< empty if no known mistake accounts for the difference
  /// What was done to the converted side, as it follows "was". Empty if it is not known.
  std::string deed;
};

/// Names a known mistake that accounts for the pair's measured difference, down to what its dtypes cost. The
/// tensors are the pair's sides after their transforms.
Mistake findMistake(const Pair& pair, const Difference& difference, const std::array<TensorPtr, 2>& tensors,
                    const Comparison& comparison, const Work& work);

/// Whether an error that remains is only the dtypes' own, and much less than the error before.
bool isAccountedFor(const Pair& pair, double remaining, double before);

/// Names a mistake for sides whose shapes differ.
Mistake findShapeMistake(const Pair& pair, const std::array<TensorPtr, 2>& tensors, const Work& work);

}  // namespace loupe
