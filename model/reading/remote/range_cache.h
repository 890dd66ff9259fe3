#pragma once

#include "model/base/io/mapping.h"
#include "model/base/io/repository.h"

namespace loupe {

/// What has been fetched of one remote file. On the disk it is a file with holes, and after that a checksum
/// for each block that is there, and one of the version that they came from. So a block is trusted only if it
/// is intact, and any number of programs can share, trim or clear the cache with no lock.
class CachedRanges {
public:
  /// `identity` must differ for different contents. With none, nothing outlives this object.
  CachedRanges(const std::string& identity, int64_t size);

  const Buffer& buffer() const { return mapping_; }
  Bytes bytes() const { return mapping_.bytes().first(size_); }
  int64_t blockBytes() const { return blockBytes_; }
  int64_t blocks() const { return blocks_; }

  bool hasLostPages() const { return mapping_.lostPages(); }
  /// It is quick, and may be wrong about a damaged block.
  bool seemsToHave(int64_t block) const { return storedSumOf(block) != 0; }
  bool has(int64_t block) const;
  /// Whole blocks, or up to the end of the file.
  void store(int64_t firstBlock, Bytes bytes) const;
  /// Whether its blocks came from that version of the file. The first version that is offered is remembered.
  bool acceptsVersion(const std::string& version) const;
  /// Later openings start afresh.
  void remove() const;

private:
  uint32_t storedSumOf(int64_t block) const;

  int64_t size_;
  int64_t blockBytes_;
  int64_t blocks_;
  /// While any file holds it, the cache is in use.
  std::shared_ptr<void> use_;
  std::string path_;
  File file_;
  Mapping mapping_;
};

/// Nothing if the user has no home.
std::optional<Path> rangeCacheFolder();
int64_t rangeCacheBytes();
/// Removes the files that were used longest ago, until the rest take at most that much. Returns what it
/// freed.
int64_t trimRangeCache(int64_t mostBytes);

}  // namespace loupe
