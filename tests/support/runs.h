#pragma once

#include "tests/support/files.h"

namespace loupe::test {

/// Activations of 12 layers, with an embedding before them and logits after, in the order in which they ran.
struct Dump {
  std::vector<std::pair<std::string, std::vector<float>>> arrays;

  /// Each layer has these modules.
  explicit Dump(const std::vector<std::string>& modules = {".self_attn", ".mlp", ""});
  /// Gives that relative RMSE to the named array and all after it.
  Dump withError(double error, std::string_view from = "embed_tokens") const;
  /// For a name by which the order of running cannot be told.
  Dump withAttentionNamed(const std::string& name) const;
  /// As a copy writes them.
  Dump inOrderOfNames() const;
  /// Each file is a second younger than the last. Returns the folder.
  std::string write(const Folder& folder, const std::string& name) const;
};

/// Saves two layers whose values are 1 and -1 times a factor, as "run/checkpoint-STEP". Returns the run.
std::string saveStep(const Folder& folder, int step, float factorOfLayer1 = 1, float factorOfLayer0 = 1);

}  // namespace loupe::test
