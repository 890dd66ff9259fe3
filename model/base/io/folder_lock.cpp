#include "model/base/io/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <thread>

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {

// NFS locks only a file that is open for writing, so the folder itself will not do.
FolderLock::FolderLock(const Path& folder) : path_(folder / ".tensorloupe.lock") {
  constexpr std::chrono::seconds kLongestWait(20);
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (!tryToLock()) {
    if (std::chrono::steady_clock::now() > deadline)
      throw Error("another save into {} does not finish", printable(folder.lexically_normal().string()));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

FolderLock::~FolderLock() {
  ::unlink(path_.c_str());
  ::close(descriptor_);
}

bool FolderLock::tryToLock() {
  descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
  // The file may be another user's.
  if (descriptor_ < 0 && errno == EACCES)
    descriptor_ = ::open(path_.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category());

  // Any other failure means that the file system has no locks, which must not forbid saving to it.
  const bool isTaken = ::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // Its last holder may have removed the file since it was opened here.
  struct stat opened{};
  const bool isStillThere =
      ::fstat(descriptor_, &opened) == 0 && FileStamp::of(path_).value_or(FileStamp()).inode == opened.st_ino;
  if (!isTaken && isStillThere) return true;
  ::close(descriptor_);
  return false;
}

}  // namespace loupe
