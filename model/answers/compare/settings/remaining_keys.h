#pragma once

#include "model/answers/compare/settings/side_file_differences.h"

/// The keys of a conversion that no line of its family has settled.
namespace loupe {

/// Which of a model's parts the GGUF side has.
struct ConvertedParts {
  bool hasTextModel = false;
  bool hasProjector = false;
  /// Whether the text model's family is known, so that a key which it does not cover is one that no GGUF
  /// carries.
  bool isFamilyKnown = false;
};

/// A key that changes the source's output, and that the GGUF cannot carry, is a fault unless it has the value
/// that llama.cpp is written for.
void settleKeysOfSource(const JsonTree& config, ConvertedParts parts, SideFileDifferences& found);
/// `whyUnchecked` is the reason for a key that llama.cpp reads.
void settleKeysOfGguf(const Checkpoint& gguf, const Sizes& sizes, std::string_view whyUnchecked,
                      Ledger& ledger);

/// Harmless if llama.cpp would run the model just the same without that key. Otherwise nothing.
std::optional<Outcome> needlessKeyOf(const Checkpoint& gguf, const Sizes& sizes, const std::string& key);
/// Harmless if no value of that key would change the output. Otherwise nothing.
std::optional<Outcome> idleKeyOf(const Checkpoint& gguf, const std::string& key);

}  // namespace loupe
