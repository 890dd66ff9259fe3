#pragma once

#include "model/meaning/open/model.h"

namespace loupe {

/// What the checksums that came with a model's files say of them.
struct Verification {
  struct File {
    std::string name;
    std::string sha256;
  };

  /// The files of weights that were hashed, in order.
  std::vector<File> files;
  int64_t passed = 0;
  int64_t failed = 0;
  /// Of the files of weights, those that came with no checksum at all.
  int64_t uncovered = 0;
  std::vector<Finding> findings;

  /// "3 checksums are right"
  std::string text() const;
};

/// Which files of weights get their SHA-256 worked out.
enum class Hashing : uint8_t { WhereOneIsStated, EveryFile };

/// Verifies the CRCs of zip entries, and the hashes that the Hugging Face cache, --local-dir folders and
/// Ollama keep.
Verification verifyChecksums(const Model& model, Hashing hashing, const Work& work = {});

}  // namespace loupe
