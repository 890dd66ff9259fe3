#include "model/base/io/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <cerrno>

namespace loupe {

FolderLock::~FolderLock() {
  ::unlink(path_.string().c_str());
}

bool FolderLock::tryToLock() {
  const char* name = path_.string().c_str();
  int number = ::open(name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
  // The file may be another user's.
  if (number < 0 && errno == EACCES) number = ::open(name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
  if (number < 0) throw std::system_error(lastFailure());
  Descriptor opened(number);

  // Any other failure means that the file system has no locks, which must not forbid saving to it.
  if (::flock(number, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
  // Its last holder may have removed the file since it was opened here.
  const auto locked = opened.stamp();
  const auto named = FileStamp::of(path_);
  if (!locked || !named || locked->inode != named->inode) return false;
  descriptor_ = std::move(opened);
  return true;
}

}  // namespace loupe
