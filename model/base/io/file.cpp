#include "model/base/io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "model/base/io/user_folders.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

FileStamp stampFrom(const struct stat& status) {
  const auto nanoseconds = [](timespec time) {
    return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
  };
  return {status.st_dev,
          status.st_ino,
          status.st_size,
          nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim),
          S_ISDIR(status.st_mode)};
}

}  // namespace

std::string systemReason() {
  return lowerCase(std::generic_category().message(errno));
}

void throwIfMachineLimit(int code) {
  if (code == ENOMEM || code == EMFILE || code == ENFILE || code == EAGAIN)
    throw MachineLimit(lowerCase(std::generic_category().message(code)) +
                       "; this machine's limits are too low (see ulimit)");
}

void throwSystemError(fmt::format_string<std::string> pattern) {
  throwIfMachineLimit(errno);
  throw Error(fmt::format(pattern, systemReason()));
}

std::optional<FileStamp> FileStamp::of(const std::filesystem::path& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? std::optional(stampFrom(status)) : std::nullopt;
}

File File::open(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode))
    throw Error("it is not a regular file; a pipe or a device must be saved to a file first");
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throwSystemError("{}; check the path and its permissions");
  return File(descriptor);
}

File File::temporary() {
  return File(temporaryDescriptor());
}

File File::scratch(const std::string& path, int64_t size) {
  const int descriptor = path.empty() ? temporaryDescriptor()
                                      : ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  // A new time of writing shows that it is in use.
  if (descriptor >= 0 && ::ftruncate(descriptor, size) == 0 && ::futimens(descriptor, nullptr) == 0)
    return File(descriptor);
  const std::string reason = systemReason();
  if (descriptor >= 0) ::close(descriptor);
  throw MachineLimit(fmt::format("no room could be made for the download ({})", reason));
}

int File::temporaryDescriptor() {
  std::string path = (temporaryFolder() / "tensorloupe-XXXXXX").string();
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0)
    throw MachineLimit(fmt::format("no temporary file could be made ({}); set TMPDIR", systemReason()));
  ::unlink(path.c_str());
  return descriptor;
}

File::~File() {
  ::close(descriptor_);
}

FileStamp File::stamp() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) throwSystemError("{}");
  return stampFrom(status);
}

size_t File::read(int64_t offset, std::span<uint8_t> out) const {
  size_t filled = 0;
  while (filled < out.size()) {
    const ssize_t got =
        ::pread(descriptor_, &out[filled], out.size() - filled, offset + static_cast<off_t>(filled));
    if (got == 0) break;
    if (got < 0) throwSystemError("reading failed: {}");
    filled += got;
  }
  return filled;
}

void File::write(int64_t offset, Bytes bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t written =
        ::pwrite(descriptor_, &bytes[done], bytes.size() - done, offset + static_cast<off_t>(done));
    if (written < 0) throw MachineLimit(fmt::format("the download could not be stored ({})", systemReason()));
    done += written;
  }
}

int64_t diskBytesOf(const std::filesystem::path& path) {
  constexpr int64_t kUnitBytes = 512;
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 ? status.st_blocks * kUnitBytes : 0;
}

void File::append(Bytes bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0)
      throw MachineLimit(fmt::format("writing a temporary file failed ({}); set TMPDIR", systemReason()));
    bytes = bytes.subspan(written);
  }
}

}  // namespace loupe
