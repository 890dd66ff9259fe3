#include "model/base/io/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>
#include <cstdlib>

#include "model/base/io/failure.h"

namespace loupe {
namespace {

FileStamp stampFrom(const struct stat& status) {
  const auto nanoseconds = [](timespec time) {
    return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
  };
  return {.device = static_cast<uint64_t>(status.st_dev),
          .inode = status.st_ino,
          .size = status.st_size,
          .modifiedNanoseconds = nanoseconds(status.st_mtim),
          .changedNanoseconds = nanoseconds(status.st_ctim),
          .isFolder = S_ISDIR(status.st_mode),
          .isSpecial = !S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode)};
}

int flagsFor(Descriptor::Use use) {
  using enum Descriptor::Use;
  switch (use) {
    case Read: return O_RDONLY | O_NONBLOCK;
    case Update: return O_RDWR;
    case Create:
    case CreatePrivate: return O_WRONLY | O_CREAT | O_EXCL;
    case Cache: return O_RDWR | O_CREAT | O_NOFOLLOW;
    case Write: break;
  }
  return O_WRONLY;
}

}  // namespace

std::error_code lastFailure() {
  return {errno, std::generic_category()};
}

std::optional<FileStamp> FileStamp::of(const Path& path) {
  struct stat status{};
  return ::stat(path.string().c_str(), &status) == 0 ? std::optional(stampFrom(status)) : std::nullopt;
}

Descriptor::Descriptor(const Path& path, Use use)
    : handle_(::open(path.string().c_str(), flagsFor(use) | O_CLOEXEC, use == Use::Create ? 0666 : 0600)) {}

Descriptor Descriptor::temporaryIn(const Path& folder) {
  std::string path = (folder / "tensorloupe-XXXXXX").string();
  Descriptor made(::mkostemp(path.data(), O_CLOEXEC));
  if (made.isOpen()) ::unlink(path.c_str());
  return made;
}

std::optional<FileStamp> Descriptor::stamp() const {
  struct stat status{};
  return ::fstat(static_cast<int>(handle_), &status) == 0 ? std::optional(stampFrom(status)) : std::nullopt;
}

int64_t Descriptor::readAt(int64_t offset, std::span<uint8_t> out) const {
  return ::pread(static_cast<int>(handle_), out.data(), out.size(), offset);
}

int64_t Descriptor::writeAt(int64_t offset, Bytes bytes) const {
  return ::pwrite(static_cast<int>(handle_), bytes.data(), bytes.size(), offset);
}

int64_t Descriptor::write(Bytes bytes) const {
  const ssize_t written = ::write(static_cast<int>(handle_), bytes.data(), bytes.size());
  return written < 0 && errno == EINTR ? 0 : written;
}

bool Descriptor::resize(int64_t size) const {
  const auto descriptor = static_cast<int>(handle_);
  return ::ftruncate(descriptor, size) == 0 && ::futimens(descriptor, nullptr) == 0;
}

bool Descriptor::sync() const {
  return ::fsync(static_cast<int>(handle_)) == 0;
}

bool Descriptor::close() {
  return !isOpen() || ::close(static_cast<int>(std::exchange(handle_, kNone))) == 0;
}

}  // namespace loupe
