#include "model/base/io/new_file.h"

#include <fcntl.h>
#include <unistd.h>
#include "model/base/io/draft.h"
#include "model/base/tensor/error.h"

namespace loupe {
namespace {

void writeAt(int descriptor, int64_t offset, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::pwrite(descriptor, bytes.data(), bytes.size(), offset);
    if (written < 0) throwSystemError("writing failed: {}");
    bytes = bytes.subspan(written);
    offset += written;
  }
}

void syncFile(int descriptor) {
  if (::fsync(descriptor) != 0) throwSystemError("writing failed: {}");
}

void expectBytes(int descriptor, int64_t offset, const std::string& wanted) {
  std::string found(wanted.size(), '\0');
  if (::pread(descriptor, found.data(), found.size(), offset) != std::ssize(found) || found != wanted)
    throw Error("the file does not hold the bytes that it should; another program may be writing to it");
}

}  // namespace

NewFile::NewFile(const Path& path)
    : descriptor_(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throwSystemError("writing failed: {}");
}

NewFile::~NewFile() {
  ::close(descriptor_);
}

void NewFile::append(Bytes bytes) {
  writeAt(descriptor_, size_, bytes);
  grow(std::ssize(bytes));
}

int64_t NewFile::append(const File& source, ByteRange range) {
  int64_t done = 0;
  while (done < range.size) {
    off_t from = range.offset + done;
    off_t to = size_;
    const ssize_t copied =
        ::copy_file_range(source.descriptor(), &from, descriptor_, &to, range.size - done, 0);
    // If the disk is at fault, the plain write that follows will say so.
    if (copied <= 0) break;
    done += copied;
    grow(copied);
  }
  return done;
}

void NewFile::grow(int64_t bytes) {
  // The disk works while the copying goes on, and so little is left for `sync`, which cannot be cancelled.
  constexpr int64_t kBatch = 16 << 20;
  constexpr int64_t kMostUnwritten = 256 << 20;
  size_ += bytes;
  if (size_ - sentToDisk_ < kBatch) return;
  const int64_t whole = size_ / kBatch * kBatch;
  ::sync_file_range(descriptor_, sentToDisk_, whole - sentToDisk_, SYNC_FILE_RANGE_WRITE);
  sentToDisk_ = whole;
  // An error that this wait takes note of is not reported again by `sync`.
  if (whole > kMostUnwritten &&
      ::sync_file_range(descriptor_, 0, whole - kMostUnwritten, SYNC_FILE_RANGE_WAIT_BEFORE) != 0 &&
      errno != ENOSYS)
    throwSystemError("writing failed: {}");
}

void NewFile::sync() const {
  syncFile(descriptor_);
}

void patchFile(const Path& path, std::span<const BytePatch> patches) {
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) throwSystemError("it cannot be opened for writing: {}");
  const std::shared_ptr<void> closing(nullptr, [descriptor](void* /*nothing*/) { ::close(descriptor); });
  for (const BytePatch& patch : patches) expectBytes(descriptor, patch.offset, patch.before);
  const SignalsHeld held;
  try {
    for (const BytePatch& patch : patches) writeAt(descriptor, patch.offset, asBytes(patch.after));
    syncFile(descriptor);
    for (const BytePatch& patch : patches) expectBytes(descriptor, patch.offset, patch.after);
  } catch (const Error&) {
    for (const BytePatch& patch : patches) writeAt(descriptor, patch.offset, asBytes(patch.before));
    throw;
  }
}

void syncFolder(const Path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

}  // namespace loupe
