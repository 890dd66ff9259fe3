#include "model/io/byte_reader.h"

#include "model/tensor/error.h"

namespace loupe {

std::string_view ByteReader::takeLine() {
  // Bounded, so that a missing newline does not pull a whole file into memory.
  constexpr size_t kLongestLine = 16 << 20;
  const size_t length = asText(rest()).substr(0, kLongestLine).find('\n');
  if (length == std::string_view::npos) throwTruncated();
  return asText(take(length + 1)).substr(0, length);
}

void ByteReader::fetch(uint64_t count) {
  if (count > rest().size()) throwTruncated();
  ready_ = position_ + std::min(origin_->fetch(rest().first(count)).size(), rest().size());
}

void ByteReader::throwTruncated() const {
  throw Error("the file ends inside {}, so it is truncated or damaged; download it again", subject_);
}

}  // namespace loupe
