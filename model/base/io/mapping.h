#pragma once

#include <memory>
#include <optional>

#include "model/base/io/byte_source.h"
#include "model/base/io/file.h"

namespace loupe {

/// A read-only mapping that survives the file's shrinking: lost pages read as zeros and `lostPages` turns
/// true, where an unguarded mapping would kill the program with SIGBUS.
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

  struct Guard;

private:
  std::span<uint8_t> pagesUnder(Bytes part) const;

  Bytes bytes_;
  Guard* guard_ = nullptr;
};

/// Fills the parts of a mapping that are fetched by read calls, so that one parser can be timed both ways. It
/// is for one thread, while nothing else reads the mapping.
class BufferedMapping final : public Buffer {
public:
  BufferedMapping(std::shared_ptr<const Mapping> mapping, std::shared_ptr<const File> file)
      : mapping_(std::move(mapping)), file_(std::move(file)) {}

  Bytes bytes() const override { return mapping_->bytes(); }
  Bytes fetch(Bytes part) const override;
  void dropCopies() const;

private:
  std::shared_ptr<const Mapping> mapping_;
  std::shared_ptr<const File> file_;
  mutable Bytes last_ = bytes().first(0);
  mutable size_t copiedBytes_ = 0;
};

/// The system's cache of one file's pages.
class PageCache {
public:
  explicit PageCache(const File& file);

  /// Asks the system to forget them. It keeps those that are mapped anywhere, or not yet written out.
  static void drop(const File& file);

  /// How many bytes of a range are in the cache. Nothing if the system will not say: it tells only those who
  /// own the file or may write to it.
  std::optional<int64_t> cachedBytes(int64_t offset, int64_t bytes) const;

private:
  Mapping mapping_;
  bool isTold_ = true;
};

}  // namespace loupe
