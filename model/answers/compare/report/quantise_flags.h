#pragma once

#include "model/answers/compare/results/comparison.h"

namespace loupe {

/// What tells llama-quantize to keep some tensors in a finer type.
struct QuantiseFlags {
  /// For a shell. Empty if that type is no finer for any of them.
  std::string text;
  int64_t addedBytes = 0;
};

/// Takes the quantised GGUF side of each pair. Where a row's length does not suit the type, the flag names
/// the one that llama-quantize would fall back on.
QuantiseFlags quantiseFlagsFor(const Comparison& comparison, std::span<const int> pairs, DType wanted);

}  // namespace loupe
