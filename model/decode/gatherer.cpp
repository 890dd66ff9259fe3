#include "model/decode/gatherer.h"

#include <cstring>

namespace loupe {
namespace {

/// A run that spans more is touched piece by piece, so that its pages can be released on the way.
constexpr int64_t kPieceBytes = 2 << 20;

template <int64_t Width>
void copyStrided(const uint8_t* from, uint8_t* to, const Runs::Axis& run) {
  for (int64_t i = 0; i < run.count; ++i) {
    std::memcpy(to + i * run.outputStep * Width, from + i * run.storedStep * Width, Width);
  }
}

void copyElements(const uint8_t* from, uint8_t* to, const Runs::Axis& run, int64_t width) {
  if (run.storedStep == 1 && run.outputStep == 1) {
    std::memcpy(to, from, run.count * width);
    return;
  }
  switch (width) {
    case 1: return copyStrided<1>(from, to, run);
    case 2: return copyStrided<2>(from, to, run);
    case 4: return copyStrided<4>(from, to, run);
    case 8: return copyStrided<8>(from, to, run);
    default:
      for (int64_t i = 0; i < run.count; ++i) {
        std::memcpy(to + i * run.outputStep * width, from + i * run.storedStep * width, width);
      }
  }
}

}  // namespace

Gatherer::Gatherer(std::shared_ptr<const Buffer> buffer, int64_t origin, DType dtype, bool bigEndian)
    : bytes_(buffer->bytes()),
      pages_(std::move(buffer)),
      origin_(origin),
      traits_(traitsOf(dtype)),
      bigEndian_(bigEndian) {}

Bytes Gatherer::contiguous(int64_t firstBlock, int64_t blocks) {
  const Bytes stored(at(firstBlock), blocks * traits_.blockBytes);
  pages_.touch(stored.data(), std::ssize(stored));
  const bool aligned =
      traits_.isPacked() || reinterpret_cast<uintptr_t>(stored.data()) % traits_.wideFields[0].width == 0;
  if (aligned && !bigEndian_) return stored;
  copy_.assign(stored.begin(), stored.end());
  return inMachineOrder();
}

Bytes Gatherer::scattered(const Runs& runs, int64_t blocks) {
  if (runs.isContiguous()) return contiguous(runs.first(), blocks);
  copy_.resize(blocks * traits_.blockBytes);
  runs.forEach([&](int64_t stored, int64_t output) {
    copyRun(at(stored), &copy_[output * traits_.blockBytes], runs.run());
  });
  return inMachineOrder();
}

void Gatherer::copyRun(const uint8_t* from, uint8_t* to, const Runs::Axis& run) {
  const int64_t width = traits_.blockBytes;
  const int64_t stepBytes = run.storedStep * width;
  const int64_t perPiece = kPieceBytes / (std::abs(stepBytes) + 1) + 1;
  for (int64_t done = 0; done < run.count; done += perPiece) {
    const Runs::Axis piece{std::min(perPiece, run.count - done), run.storedStep, run.outputStep};
    const uint8_t* start = from + done * stepBytes;
    const int64_t reach = (piece.count - 1) * stepBytes;
    pages_.touch(start + std::min<int64_t>(reach, 0), std::abs(reach) + width);
    copyElements(start, to + done * run.outputStep * width, piece, width);
  }
}

Bytes Gatherer::inMachineOrder() {
  if (!bigEndian_) return copy_;
  for (auto block = copy_.begin(); block != copy_.end(); block += traits_.blockBytes) {
    for (const WideFields& fields : traits_.wideFields) {
      auto field = block + fields.offset;
      for (int i = 0; i < fields.count; ++i, field += fields.width) std::reverse(field, field + fields.width);
    }
  }
  return copy_;
}

}  // namespace loupe
