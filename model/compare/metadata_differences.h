#pragma once

#include "model/compare/comparison.h"

namespace loupe {

/// Numbers are equal if their values are, whatever their types.
std::vector<MetadataDifference> findMetadataDifferences(std::span<const MetadataEntry> a,
                                                        std::span<const MetadataEntry> b);

struct DiffLine {
  char sign;         ///< '-' for A's, '+' for B's, ' ' for both
  std::string text;  ///< printable
};

/// Texts line by line, and arrays by their changed entries, of which there are at most `mostEntries`.
std::vector<DiffLine> diffLines(const MetadataDifference& difference, int64_t mostEntries);

}  // namespace loupe
