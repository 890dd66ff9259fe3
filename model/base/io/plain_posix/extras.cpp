#include "model/base/io/posix/extras.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model/base/io/descriptor.h"

namespace loupe {

bool openPipe(std::array<int, 2>& ends) {
  if (::pipe(ends.data()) != 0) return false;
  for (const int end : ends) ::fcntl(end, F_SETFD, FD_CLOEXEC);
  return true;
}

void releasePages(std::span<uint8_t> pages) {
  ::posix_madvise(pages.data(), pages.size(), POSIX_MADV_DONTNEED);
}

int flagsToPopulate() {
  return 0;
}

int64_t Descriptor::copyAt(int64_t /*offset*/, const Descriptor& /*source*/, ByteRange /*range*/) const {
  return 0;
}

bool Descriptor::sendToDisk(ByteRange /*range*/, int64_t /*awaitedBytes*/) const {
  return true;
}

}  // namespace loupe
