#include "model/base/io/buffered_mapping.h"

#include <algorithm>

namespace loupe {

Bytes BufferedMapping::fetch(Bytes part) const {
  // The buffer grows while reading goes straight on, as the system's own read-ahead does.
  constexpr size_t kFirstReadBytes = 8 << 10;
  constexpr size_t kLongestReadAheadBytes = 1 << 20;
  // Bounds the memory, and with the first read's size, the number of pieces that the mapping is cut into.
  constexpr size_t kMostCopiedBytes = 128 << 20;
  // No header is this long: it is an array inside a pickle, which parsing only steps over.
  if (part.empty() || part.size() > kMostCopiedBytes) return part;
  const uint8_t* lastEnd = last_.data() + last_.size();
  const bool continues = part.data() >= last_.data() && part.data() <= lastEnd;
  const uint8_t* first = continues ? lastEnd : part.data();
  if (const uint8_t* end = part.data() + part.size(); end > first) {
    const Bytes rest = bytes().subspan(first - bytes().data());
    const size_t ahead =
        std::clamp(continues ? 2 * last_.size() : 0, kFirstReadBytes, kLongestReadAheadBytes);
    const Bytes wanted = rest.first(std::min(std::max<size_t>(end - first, ahead), rest.size()));
    if (copiedBytes_ + wanted.size() > kMostCopiedBytes) dropCopies();
    last_ = mapping_->replaceByCopy(*file_, wanted);
    copiedBytes_ += last_.size();
  }
  return {part.data(), last_.data() + last_.size()};
}

void BufferedMapping::dropCopies() const {
  mapping_->mapAgain(*file_);
  copiedBytes_ = 0;
}

}  // namespace loupe
