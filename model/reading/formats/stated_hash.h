#pragma once

#include <optional>
#include <string>

#include "model/base/io/repository.h"

namespace loupe {

/// The hash that the tool which downloaded a file keeps for it.
struct StatedHash {
  /// In lower case. 64 digits are the file's SHA-256, or rarely git's; 40 are git's SHA-1.
  std::string digits;
  std::string_view keeper;  ///< "the Hugging Face cache"
  /// Whether the file is known to have been written after its download, so that the hash says nothing.
  bool isOutdated = false;
};

/// From the name of a blob of the Hugging Face cache or of Ollama, or from the record of a --local-dir
/// folder.
std::optional<StatedHash> statedHashOf(const Path& file);

/// Whether it, or the file that it links to, has a hash for a name, wherever it lies.
bool isNamedByHash(const Path& file);

}  // namespace loupe
