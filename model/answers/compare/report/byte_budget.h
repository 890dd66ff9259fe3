#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// A finer type for a tensor of a GGUF.
struct Raise {
  const TensorInfo* tensor;
  DType dtype;
};

/// Spends the bytes where each takes away the most KL. A tensor's share of the KL is taken to be its squared
/// error, weighted if that is known, times the sensitivity of its kind. The pairs must have been measured,
/// and have their converted sides in `gguf`.
std::vector<Raise> bestRaisesWithin(std::span<const Pair* const> pairs, const Checkpoint& gguf,
                                    int64_t budget);

}  // namespace loupe
