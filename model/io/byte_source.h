#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

namespace loupe {

class File;

using Bytes = std::span<const uint8_t>;

inline std::string_view asText(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes asBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

/// Bytes that can be addressed for as long as this object lives.
class Buffer {
public:
  virtual ~Buffer() = default;
  virtual Bytes bytes() const = 0;
  /// Call before parsing a part. Returns it, with whatever after it is ready too.
  virtual Bytes fetch(Bytes part) const { return bytes().subspan(part.data() - bytes().data()); }
  /// Lets a part leave resident memory. It stays readable.
  virtual void release(Bytes /*part*/) const {}
};

struct ByteRange {
  int64_t offset = 0;
  int64_t size = 0;
};

/// A range of a source. It may lie within a larger buffer, such as the mapping of a whole file.
struct ByteView {
  Bytes bytes;
  int64_t offset = 0;  ///< in the source
  std::shared_ptr<const Buffer> buffer;
};

/// Where a tensor's bytes come from: a file, a deflated zip entry or the program's own memory.
class ByteSource {
public:
  virtual ~ByteSource() = default;
  virtual int64_t size() const = 0;

  /// May take long, so never call it on the UI thread. The range lies within the source.
  ByteView view(ByteRange range, const std::stop_token& stop = {}) const;
  ByteView viewAll() const { return view({0, size()}); }
  /// While the result lives, what was costly to view is kept for the next view. Asking costs nothing.
  virtual std::shared_ptr<const void> hold() const { return nullptr; }

  /// The file that has these bytes at the same offsets, for read calls. Null if there is none.
  virtual std::shared_ptr<const File> openFile() const { return nullptr; }
  /// Throws FileChanged unless all that was read so far came from the file as it was opened.
  virtual void verifyUnchanged() const {}

protected:
  /// For a source that has all its bytes in one buffer.
  static ByteView partOf(std::shared_ptr<const Buffer> whole, ByteRange range);

private:
  virtual ByteView makeView(ByteRange range, const std::stop_token& stop) const = 0;
};

std::shared_ptr<const Buffer> makeOwnedBuffer(std::string bytes);
std::shared_ptr<const ByteSource> makeOwnedSource(std::string bytes);

}  // namespace loupe
