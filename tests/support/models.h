#pragma once

#include <map>

#include "tests/support/files.h"

namespace loupe::test {

/// A model of F32 weights that a test can spoil before it writes it. Every value starts as 1.
struct Weights {
  std::map<std::string, Shape> shapes;
  /// By tensor, and then by position in row-major order.
  std::map<std::string, std::map<int64_t, float>> values;

  void fill(const std::string& name, int64_t from, int64_t to, float value);
  std::string safetensors() const;
};

/// Four layers, a hidden size of 16, 4 heads, 2 KV heads, a feed-forward size of 24 and 10 tokens.
Weights llamaWeights();
std::string llamaConfig();

/// Writes the weights with the config, and returns the folder of both.
std::string writeLlama(const Folder& folder, const Weights& weights,
                       const std::string& config = llamaConfig());

/// Such as "nan:a zero_rows:b", sorted. Notes count only if `withNotes`.
QString codesOf(std::span<const Finding> findings, bool withNotes = false);

}  // namespace loupe::test
