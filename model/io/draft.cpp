#include "model/io/draft.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <random>

namespace loupe {

// The name is its own, since the target's may already be as long as a name can be.
Draft::Draft(Path target)
    : target_(std::move(target)),
      path_(Path(target_).replace_filename(
          fmt::format("tensorloupe-{}-{:x}.part", ::getpid(), std::random_device()()))) {
  // What replaces a file may be as private as that was.
  const int descriptor =
      ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FileStamp::of(target_) ? 0600 : 0666);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category());
  ::close(descriptor);
}

Draft::~Draft() {
  // The caller may yet ask why its writing failed.
  const int code = errno;
  ::unlink(path_.c_str());
  errno = code;
}

void Draft::commit() const {
  if (struct stat old{}; ::stat(target_.c_str(), &old) == 0) {
    const bool keepsGroup =
        ::chown(path_.c_str(), old.st_uid, old.st_gid) == 0 || ::chown(path_.c_str(), -1, old.st_gid) == 0;
    ::chmod(path_.c_str(), old.st_mode & (keepsGroup ? 0777 : 0707));
  }
  if (::rename(path_.c_str(), target_.c_str()) != 0) throw std::system_error(errno, std::generic_category());
}

}  // namespace loupe
