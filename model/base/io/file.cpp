#include "model/base/io/file.h"

#include "model/base/io/user_folders.h"
#include "model/base/tensor/error.h"

namespace loupe {

File File::open(const Path& path) {
  if (const auto stamp = FileStamp::of(path); stamp && !stamp->isPlainFile())
    throw Error("it is not a regular file; a pipe or a device must be saved to a file first");
  Descriptor descriptor(path, Descriptor::Use::Read);
  if (!descriptor.isOpen()) throwSystemError("{}; check the path and its permissions");
  return File(std::move(descriptor), path);
}

File File::temporary() {
  Descriptor descriptor = Descriptor::temporaryIn(temporaryFolder());
  if (!descriptor.isOpen())
    throw MachineLimit(fmt::format("no temporary file could be made ({}); set TMPDIR", systemReason()));
  return File(std::move(descriptor));
}

File File::scratch(const Path& path, int64_t size) {
  File file = path.empty() ? temporary() : File(Descriptor(path, Descriptor::Use::Cache));
  // A new time of writing shows that it is in use.
  if (!file.descriptor_.isOpen() || !file.descriptor_.resize(size))
    throw MachineLimit(fmt::format("no room could be made for the download ({})", systemReason()));
  return file;
}

FileStamp File::stamp() const {
  const std::optional<FileStamp> stamp = descriptor_.stamp();
  if (!stamp) throwSystemError("{}");
  return *stamp;
}

size_t File::read(int64_t offset, std::span<uint8_t> out) const {
  int64_t filled = 0;
  while (filled < std::ssize(out)) {
    const int64_t got = descriptor_.readAt(offset + filled, out.subspan(filled));
    if (got == 0) break;
    if (got < 0) throwSystemError("reading failed: {}");
    filled += got;
  }
  return filled;
}

void File::write(int64_t offset, Bytes bytes) const {
  for (int64_t done = 0; done < std::ssize(bytes);) {
    const int64_t written = descriptor_.writeAt(offset + done, bytes.subspan(done));
    if (written < 0) throw MachineLimit(fmt::format("the download could not be stored ({})", systemReason()));
    done += written;
  }
}

void File::append(Bytes bytes) const {
  while (!bytes.empty()) {
    const int64_t written = descriptor_.write(bytes);
    if (written < 0)
      throw MachineLimit(fmt::format("writing a temporary file failed ({}); set TMPDIR", systemReason()));
    bytes = bytes.subspan(written);
  }
}

}  // namespace loupe
