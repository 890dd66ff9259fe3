#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "model/base/io/byte_source.h"

namespace loupe {

static_assert(std::endian::native == std::endian::little, "the decoders assume a little-endian machine");

/// Reads a number that may be unaligned.
template <class Number>
Number loadNumber(const uint8_t* bytes, bool bigEndian = false) {
  std::array<uint8_t, sizeof(Number)> copy{};
  std::memcpy(copy.data(), bytes, copy.size());
  if (bigEndian) std::ranges::reverse(copy);
  return std::bit_cast<Number>(copy);
}

/// A cursor that cannot leave its bytes: reading past the end throws an Error that names `subject`.
class ByteReader {
public:
  ByteReader(Bytes bytes, std::string_view subject)
      : bytes_(bytes), subject_(subject), ready_(bytes.size()) {}
  /// Fetches the bytes from their buffer as it goes.
  ByteReader(const Buffer& origin, Bytes bytes, std::string_view subject)
      : bytes_(bytes), subject_(subject), origin_(&origin) {}

  int64_t position() const { return static_cast<int64_t>(position_); }
  Bytes rest() const { return bytes_.subspan(position_); }
  bool isBigEndian() const { return bigEndian_; }
  void setBigEndian(bool bigEndian) { bigEndian_ = bigEndian; }

  Bytes take(uint64_t count) {
    if (count > ready_ - position_) fetch(count);
    position_ += count;
    return bytes_.subspan(position_ - count, count);
  }

  template <class Number>
  Number read() {
    return loadNumber<Number>(take(sizeof(Number)).data(), bigEndian_);
  }

  /// Takes the text up to a newline, and skips the newline.
  std::string_view takeLine();

private:
  void fetch(uint64_t count);
  [[noreturn]] void throwTruncated() const;

  Bytes bytes_;
  std::string_view subject_;
  const Buffer* origin_ = nullptr;
  size_t position_ = 0;
  size_t ready_ = 0;  ///< up to here, the bytes need no fetching
  bool bigEndian_ = false;
};

}  // namespace loupe
