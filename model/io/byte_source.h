#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

namespace loupe {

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
  /// Says that a part is about to be read in full.
  virtual void prefetch(Bytes /*part*/) const {}
  /// Lets a part leave resident memory. It stays readable.
  virtual void release(Bytes /*part*/) const {}
};

/// Where a tensor's bytes come from: a mapped file, a deflated zip entry or the program's own memory.
class ByteSource {
public:
  virtual ~ByteSource() = default;
  virtual int64_t size() const = 0;
  /// May take long, so never call it on the UI thread.
  virtual std::shared_ptr<const Buffer> load(const std::stop_token& stop) const = 0;
  /// Throws FileChanged unless all that was read so far came from the file as it was opened.
  virtual void verifyUnchanged() const {}
};

std::shared_ptr<const Buffer> makeOwnedBuffer(std::string bytes);
std::shared_ptr<const ByteSource> makeOwnedSource(std::string bytes);

}  // namespace loupe
