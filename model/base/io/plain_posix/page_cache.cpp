#include "model/base/io/page_cache.h"

#include <sys/mman.h>

namespace loupe {

void dropFromPageCache(const File& file) {
  const int64_t size = file.stamp().size;
  void* pages = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, static_cast<int>(file.descriptor().handle()), 0);
  if (pages == MAP_FAILED) return;
  ::msync(pages, size, MS_INVALIDATE);
  ::munmap(pages, size);
}

std::optional<int64_t> cachedBytesOf(const File& /*file*/, std::span<const ByteRange> /*ranges*/,
                                     const std::stop_token& /*stop*/) {
  return std::nullopt;
}

}  // namespace loupe
