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

struct ByteRange {
  int64_t offset = 0;
  int64_t size = 0;
};

/// Bytes that can be addressed for as long as this object lives.
class Buffer {
public:
  virtual ~Buffer() = default;
  virtual Bytes bytes() const = 0;
  /// Call before parsing a part. Returns it, with whatever after it is ready too.
  virtual Bytes fetch(Bytes part) const { return bytes().subspan(part.data() - bytes().data()); }
  /// Lets a part leave resident memory. It stays readable.
  virtual void release(Bytes /*part*/) const {}
  /// Whether a part holds its bytes only once it has been fetched.
  virtual bool isLazy() const { return false; }
  /// For a parser that knows where it will go next. It still fetches each part.
  virtual void prepare(std::span<const ByteRange> /*parts*/) const {}
};

/// A range of a source. It may lie within a larger buffer, such as the mapping of a whole file.
struct ByteView {
  Bytes bytes;
  int64_t offset = 0;  ///< in the source
  std::shared_ptr<const Buffer> buffer;
};

/// Where a tensor's bytes come from: a file here or on a server, a deflated zip entry or the program's own
/// memory.
class ByteSource {
public:
  virtual ~ByteSource() = default;
  virtual int64_t size() const = 0;

  /// May take long, so never call it on the UI thread. The range lies within the source.
  ByteView view(ByteRange range, const std::stop_token& stop = {}) const;
  /// For a reader that may not need all of it, and that reaches each part through a PageBudget or `fetch`.
  ByteView lazyView(ByteRange range, const std::stop_token& stop = {}) const;
  ByteView viewAll() const { return view({0, size()}); }
  /// The buffer of all its bytes, for a PageBudget.
  std::shared_ptr<const Buffer> pages() const { return lazyView({0, size()}).buffer; }
  /// While the result lives, what was costly to view is kept for the next view. Asking costs nothing.
  virtual std::shared_ptr<const void> hold() const { return nullptr; }

  /// The file that has these bytes at the same offsets, for read calls. Null if there is none.
  virtual std::shared_ptr<const File> openFile() const { return nullptr; }
  /// Throws FileChanged unless all that was read so far came from the file as it was opened.
  virtual void verifyUnchanged() const {}

  /// How much of a range is yet to be downloaded.
  virtual int64_t missingBytes(ByteRange /*range*/) const { return 0; }
  /// The SHA-256 that its repository gives for all its bytes. Empty if there is none.
  virtual std::string knownHash() const { return {}; }
  /// That, or else git's hash if the repository gives one.
  virtual std::string listedHash() const { return knownHash(); }
  /// Offers a source with the very same bytes, to spare their download.
  virtual void offerCopy(const std::shared_ptr<const ByteSource>& /*copy*/) const {}
  /// Keeps what was downloaded of it from being used again, once that has failed its hash.
  virtual void distrustFetched() const {}

protected:
  /// For a source that has all its bytes in one buffer.
  static ByteView partOf(std::shared_ptr<const Buffer> whole, ByteRange range);

private:
  virtual ByteView makeView(ByteRange range, const std::stop_token& stop) const = 0;
};

std::shared_ptr<const Buffer> makeOwnedBuffer(std::string bytes);
std::shared_ptr<const ByteSource> makeOwnedSource(std::string bytes);

}  // namespace loupe
