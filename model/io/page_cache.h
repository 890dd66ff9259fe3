#pragma once

#include <optional>

#include "model/io/mapping.h"

namespace loupe {

/// The system's cache of one file's pages.
class PageCache {
public:
  explicit PageCache(const File& file);

  /// Asks the system to forget them. It keeps those that are mapped anywhere, or not yet written out.
  static void drop(const File& file);

  /// How many bytes of a range are in the cache. Nothing if the system will not say: it tells only those who
  /// own the file or may write to it.
  std::optional<int64_t> cachedBytes(int64_t offset, int64_t bytes) const;

private:
  Mapping mapping_;
  bool isTold_ = true;
};

}  // namespace loupe
