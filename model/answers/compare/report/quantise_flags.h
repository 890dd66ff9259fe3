#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// What tells llama-quantize to keep some tensors in a finer type.
struct QuantiseFlags {
  /// For a shell. Empty if that type is no finer for any of them.
  std::string text;
  int64_t addedBytes = 0;
  /// How many tensors get a finer type.
  int64_t tensors = 0;
};

/// Takes the quantised GGUF side of each pair. Where a row's length does not suit the type, the flag names
/// the one that llama-quantize would fall back on.
QuantiseFlags quantiseFlagsFor(const Comparison& comparison, std::span<const int> pairs, DType wanted);
/// Chooses the tensors and their types, so that at most `budget` more bytes take away as much KL as they can.
/// The pairs must have been measured.
QuantiseFlags quantiseFlagsWithin(const Comparison& comparison, int64_t budget);

}  // namespace loupe
