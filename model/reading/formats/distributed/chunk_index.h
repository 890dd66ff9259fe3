#pragma once

#include <map>
#include <unordered_map>

#include "model/base/io/repository.h"
#include "model/base/tensor/checkpoint.h"

namespace loupe {

/// What the .metadata files of a distributed checkpoint say: which boxes each tensor has, and where those
/// are.
class ChunkIndex {
public:
  struct Place {
    std::string file;
    ByteRange range;
    /// Such as "stream.zstd/1". Empty for a plain torch.save.
    std::string encoding;
  };

  struct Box {
    Shape shape;
    std::optional<Place> place;
  };

  struct Entry {
    std::string name;
    /// If not, it is any other object, and has one box with no axes.
    bool isTensor = false;
    std::string dtypeName;
    Shape shape;
    /// By their starts.
    std::map<Index, Box> boxes;
  };

  /// What several ranks list alike counts once. Throws an Error if the file cannot be read.
  void add(const SourceFile& file);

  std::vector<Entry> entries;
  std::set<std::string> globals;

private:
  class Reader;

  std::unordered_map<std::string, size_t> positions_;
  uint64_t chunks_ = 0;
  uint64_t nameBytes_ = 0;
};

}  // namespace loupe
