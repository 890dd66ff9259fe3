#pragma once

#include <array>

#include "model/base/tensor/metadata.h"

namespace loupe {

/// The sides, for indexing.
inline constexpr size_t kA = 0;
inline constexpr size_t kB = 1;

struct MetadataDifference {
  std::string key;
  std::array<std::shared_ptr<const MetadataValue>, 2> values;  ///< null where the key is absent
  std::string file;                                            ///< the side file that has the key
  std::string convertedKey;  ///< what a setting of config.json became in a GGUF

  /// "config.json: rope_theta"
  std::string label() const;
  /// On the way from A to B: "was added", "was lost" or "changed".
  std::string_view fate() const;
};

/// Whether it only tells of a file, as a name, a licence or a way of storing does, and so changes no output.
bool onlyDescribes(const MetadataDifference& difference);

using MetadataList = std::shared_ptr<const std::vector<MetadataEntry>>;

/// Numbers are equal if their values are, whatever their types.
std::vector<MetadataDifference> findMetadataDifferences(const std::array<MetadataList, 2>& sides);

struct DiffLine {
  char sign;         ///< '-' for A's, '+' for B's, ' ' for both
  std::string text;  ///< printable
};

/// Texts line by line, and arrays by their changed entries, of which there are at most `mostEntries`.
std::vector<DiffLine> diffLines(const MetadataDifference& difference, int64_t mostEntries);

}  // namespace loupe
