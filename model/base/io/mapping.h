#pragma once

#include "model/base/io/byte_source.h"
#include "model/base/io/file.h"

namespace loupe {

/// A read-only mapping that survives the file's shrinking: lost pages read as zeros and `lostPages` turns
/// true, where an unguarded mapping would kill the program.
class Mapping final : public Buffer {
public:
  Mapping(const File& file, int64_t size);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() override;

  Bytes bytes() const override { return bytes_; }

  void release(Bytes part) const override;
  bool lostPages() const;

  /// Puts a copy that is made by read calls in the place of the pages under a part, and returns them.
  Bytes replaceByCopy(const File& file, Bytes part) const;
  /// Undoes that everywhere. Addresses stay valid, and hold the same bytes.
  void mapAgain(const File& file) const;

  /// For a reader. While the result lives, only `letGoOfMappedFiles` takes the file from under it.
  static std::shared_ptr<const Mapping> inUse(std::shared_ptr<const Mapping> mapping);

  struct Guard;

private:
  std::span<uint8_t> pagesUnder(Bytes part) const;

  Bytes bytes_;
  Guard* guard_ = nullptr;
};

/// Windows lets nobody delete, replace or cut a file that is mapped. There a mapping therefore lets go of its
/// file when it is not in use, and takes it up again at the same address when it is next read. If the file
/// has changed meanwhile, all its pages are lost. This lets go of all files now. Elsewhere it does nothing.
void letGoOfMappedFiles();

}  // namespace loupe
