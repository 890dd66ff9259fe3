#include "model/base/io/page_cache.h"

#include "model/base/io/mapping.h"
#include "model/base/io/windows/win32.h"

namespace loupe {

void dropFromPageCache(const File& file) {
  letGoOfMappedFiles();
  // Windows forgets a file's pages when it is opened past the cache.
  openHandle(systemPath(file.usersPath()), GENERIC_READ, OPEN_EXISTING, FILE_FLAG_NO_BUFFERING);
}

std::optional<int64_t> cachedBytesOf(const File& /*file*/, std::span<const ByteRange> /*ranges*/,
                                     const std::stop_token& /*stop*/) {
  return std::nullopt;
}

}  // namespace loupe
