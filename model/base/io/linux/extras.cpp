#include "model/base/io/posix/extras.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <cerrno>

#include "model/base/io/descriptor.h"

namespace loupe {

bool openPipe(std::array<int, 2>& ends) {
  return ::pipe2(ends.data(), O_CLOEXEC) == 0;
}

void releasePages(std::span<uint8_t> pages) {
  ::madvise(pages.data(), pages.size(), MADV_DONTNEED);
}

int flagsToPopulate() {
  return MAP_POPULATE;
}

int64_t Descriptor::copyAt(int64_t offset, const Descriptor& source, ByteRange range) const {
  off_t from = range.offset;
  off_t to = offset;
  return ::copy_file_range(static_cast<int>(source.handle_), &from, static_cast<int>(handle_), &to,
                           range.size, 0);
}

bool Descriptor::sendToDisk(ByteRange range, int64_t awaitedBytes) const {
  const auto descriptor = static_cast<int>(handle_);
  ::sync_file_range(descriptor, range.offset, range.size, SYNC_FILE_RANGE_WRITE);
  // An error that this wait takes note of is not reported again by `sync`.
  return awaitedBytes <= 0 ||
         ::sync_file_range(descriptor, 0, awaitedBytes, SYNC_FILE_RANGE_WAIT_BEFORE) == 0 || errno == ENOSYS;
}

}  // namespace loupe
