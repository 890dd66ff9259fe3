#include "model/base/io/page_cache.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <algorithm>
#include <array>

#include "model/base/io/mapping.h"
#include "model/base/tensor/error.h"

namespace loupe {
namespace {

std::optional<int64_t> cachedBytesIn(const Mapping& mapping, ByteRange range) {
  const int64_t page = ::sysconf(_SC_PAGESIZE);
  const int64_t end = range.offset + range.size;
  std::array<uint8_t, 4096> flags{};
  int64_t cached = 0;
  for (int64_t at = range.offset / page * page; at < end;) {
    const int64_t length = std::min(end - at, std::ssize(flags) * page);
    if (::mincore(const_cast<uint8_t*>(mapping.bytes().data() + at), length, flags.data()) != 0)
      return std::nullopt;
    for (size_t i = 0; i < flags.size() && at < end; ++i, at += page)
      cached += (flags[i] & 1) * (std::min(at + page, end) - std::max(at, range.offset));
  }
  return cached;
}

}  // namespace

void dropFromPageCache(const File& file) {
  ::posix_fadvise(static_cast<int>(file.descriptor().handle()), 0, 0, POSIX_FADV_DONTNEED);
}

std::optional<int64_t> cachedBytesOf(const File& file, std::span<const ByteRange> ranges,
                                     const std::stop_token& stop) {
  constexpr int64_t kFarPastTheEnd = int64_t{1} << 30;
  const Mapping mapping(file, file.stamp().size + kFarPastTheEnd);
  // Where the system will not say, it calls every page cached, even one that does not exist.
  if (cachedBytesIn(mapping, {std::ssize(mapping.bytes()) - 1, 1}) != 0) return std::nullopt;
  int64_t cached = 0;
  for (const ByteRange range : ranges) {
    if (stop.stop_requested()) throw Cancelled();
    const std::optional<int64_t> bytes = cachedBytesIn(mapping, range);
    if (!bytes) return std::nullopt;
    cached += *bytes;
  }
  return cached;
}

}  // namespace loupe
