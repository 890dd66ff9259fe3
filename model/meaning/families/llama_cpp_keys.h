#pragma once

#include <string>
#include <vector>

#include "model/base/facts/facts.h"
#include "model/base/tensor/checkpoint.h"

namespace loupe {

/// Most keys follow the architecture's name, as in "llama.block_count". Those of the tokenizer, for one, do
/// not.
std::string fullGgufKey(std::string_view architecture, std::string_view key);

/// The keys that a model lacks, and without which llama.cpp refuses it. Empty for an architecture that it
/// lacks.
std::vector<std::string> missingKeysOf(const Checkpoint& gguf);

/// What llama.cpp does with the keys of one architecture. Keys are given in full.
class LlamaCppKeys {
public:
  explicit LlamaCppKeys(std::string architecture);

  /// Whether it is a key that llama.cpp has, but never reads for this architecture. A key that it does not
  /// have may be read by a newer release.
  bool ignores(std::string_view key) const;

private:
  std::string architecture_;
  const Facts* own_;
};

}  // namespace loupe
