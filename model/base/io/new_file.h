#pragma once

#include "model/base/io/byte_source.h"
#include "model/base/io/repository.h"

namespace loupe {

/// A file that is written from start to end. Failures throw an Error with the system's reason.
class NewFile {
public:
  /// There must be no file of that name.
  explicit NewFile(const Path& path);

  int64_t size() const { return size_; }
  void append(Bytes bytes);
  /// The system copies the bytes, or shares them where the file system can. Returns how many it took, which
  /// is fewer if it cannot copy between the two.
  int64_t append(const File& source, ByteRange range);
  /// Returns once all is on the disk.
  void sync() const;

private:
  void grow(int64_t bytes);

  Descriptor descriptor_;
  int64_t size_ = 0;
  int64_t sentToDisk_ = 0;
};

struct BytePatch {
  int64_t offset = 0;
  std::string before;
  std::string after;
};

/// Overwrites bytes of a file, syncs it and reads them back. If anything fails, the earlier bytes are put
/// back.
void patchFile(const Path& path, std::span<const BytePatch> patches);

}  // namespace loupe
