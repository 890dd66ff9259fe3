#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/base/io/repository.h"
#include "model/base/tensor/finding.h"

namespace loupe {

/// A Hugging Face index: which file holds each tensor.
struct ShardIndex {
  Path path;
  std::vector<std::string> files;
  std::vector<std::vector<std::string>> tensorsOfFile;  ///< each sorted
  size_t tensors = 0;

  /// Nothing if the file is not an index. Throws an Error if it is a broken one, or only named like one.
  static std::optional<ShardIndex> read(const Repository& repository, const Path& path);
};

/// The files of one model. Some may be absent.
struct ShardSet {
  std::vector<Path> files;
  std::optional<ShardIndex> index;  ///< if `files` follow it
  std::vector<Finding> findings;
};

/// The set that a shard, an index or a lone file belongs to. Links are not followed to find siblings, because
/// in the Hugging Face cache they lead to a folder of nameless blobs.
ShardSet findShardSet(const Repository& repository, const Path& path);

/// All the names in a set, from one like "model-00002-of-00003.gguf"; empty for any other name.
std::vector<Path> numberedSiblings(const Repository& repository, const Path& shard);
bool hasIndexName(const Path& path);

}  // namespace loupe
