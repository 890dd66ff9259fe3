#include "model/base/io/byte_reader.h"

#include "model/base/tensor/error.h"

namespace loupe {

std::string_view ByteReader::takeLine() {
  // Bounded, so that a missing newline does not pull a whole file into memory.
  constexpr size_t kLongestLine = 16 << 20;
  while (true) {
    const size_t ready = std::min(ready_ - position_, kLongestLine);
    if (const size_t length = asText(rest().first(ready)).find('\n'); length != std::string_view::npos)
      return asText(take(length + 1)).substr(0, length);
    if (ready == std::min(rest().size(), kLongestLine)) throwTruncated();
    fetch(std::min(2 * ready + 1, rest().size()));
  }
}

void ByteReader::fetch(uint64_t count) {
  if (count > rest().size()) throwTruncated();
  ready_ = position_ + std::min(origin_->fetch(rest().first(count)).size(), rest().size());
}

void ByteReader::throwTruncated() const {
  throw Error("the file ends inside {}, so it is truncated or damaged; download it again", subject_);
}

}  // namespace loupe
