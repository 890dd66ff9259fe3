#include "model/base/io/new_file.h"

#include "model/base/io/interruption.h"
#include "model/base/tensor/error.h"

namespace loupe {
namespace {

void writeAt(const Descriptor& descriptor, int64_t offset, Bytes bytes) {
  while (!bytes.empty()) {
    const int64_t written = descriptor.writeAt(offset, bytes);
    if (written < 0) throwSystemError("writing failed: {}");
    bytes = bytes.subspan(written);
    offset += written;
  }
}

void syncFile(const Descriptor& descriptor) {
  if (!descriptor.sync()) throwSystemError("writing failed: {}");
}

void expectBytes(const Descriptor& descriptor, int64_t offset, const std::string& wanted) {
  std::vector<uint8_t> found(wanted.size());
  if (descriptor.readAt(offset, found) != std::ssize(found) || asText(found) != wanted)
    throw Error("the file does not hold the bytes that it should; another program may be writing to it");
}

}  // namespace

NewFile::NewFile(const Path& path) : descriptor_(path, Descriptor::Use::Create) {
  if (!descriptor_.isOpen()) throwSystemError("writing failed: {}");
}

void NewFile::append(Bytes bytes) {
  writeAt(descriptor_, size_, bytes);
  grow(std::ssize(bytes));
}

int64_t NewFile::append(const File& source, ByteRange range) {
  int64_t done = 0;
  while (done < range.size) {
    const int64_t copied =
        descriptor_.copyAt(size_, source.descriptor(), {range.offset + done, range.size - done});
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
  if (!descriptor_.sendToDisk({sentToDisk_, whole - sentToDisk_}, whole - kMostUnwritten))
    throwSystemError("writing failed: {}");
  sentToDisk_ = whole;
}

void NewFile::sync() const {
  syncFile(descriptor_);
}

void patchFile(const Path& path, std::span<const BytePatch> patches) {
  const Descriptor descriptor(path, Descriptor::Use::Update);
  if (!descriptor.isOpen()) throwSystemError("it cannot be opened for writing: {}");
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

}  // namespace loupe
