#include "model/io/page_cache.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <algorithm>
#include <array>

namespace loupe {
namespace {

constexpr int64_t kFarPastTheEnd = int64_t{1} << 30;

}  // namespace

PageCache::PageCache(const File& file) : mapping_(file, file.stamp().size + kFarPastTheEnd) {
  // Where the system will not say, it calls every page cached, even one that does not exist.
  isTold_ = cachedBytes(std::ssize(mapping_.bytes()) - 1, 1) == 0;
}

void PageCache::drop(const File& file) {
  ::posix_fadvise(file.descriptor(), 0, 0, POSIX_FADV_DONTNEED);
}

std::optional<int64_t> PageCache::cachedBytes(int64_t offset, int64_t bytes) const {
  const int64_t page = ::sysconf(_SC_PAGESIZE);
  const int64_t end = offset + bytes;
  std::array<uint8_t, 4096> flags{};
  int64_t cached = 0;
  for (int64_t at = offset / page * page; at < end;) {
    const int64_t length = std::min(end - at, std::ssize(flags) * page);
    if (!isTold_ || ::mincore(const_cast<uint8_t*>(mapping_.bytes().data() + at), length, flags.data()) != 0)
      return std::nullopt;
    for (size_t i = 0; i < flags.size() && at < end; ++i, at += page)
      cached += (flags[i] & 1) * (std::min(at + page, end) - std::max(at, offset));
  }
  return cached;
}

}  // namespace loupe
