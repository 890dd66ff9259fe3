#include "model/reading/decode/gatherer.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "model/base/io/file.h"
#include "model/reading/decode/convert.h"
#include "model/reading/decode/transpose.h"

namespace loupe {

Runs::Runs(const Region& region, const Strides& strides) {
  std::vector<Axis> axes;
  int64_t outputStep = 1;
  for (size_t axis = region.size(); axis-- > 0;) {
    const Range& range = region[axis];
    first_ += range.start * strides[axis];
    const Axis next{range.count, range.step * strides[axis], outputStep};
    // Most regions are a single run, and need no list.
    if (next.storedStep == outputStep && run_.count == outputStep)
      run_.count *= range.count;
    else if (range.count > 1)
      axes.push_back(next);
    outputStep *= range.count;
  }
  if (axes.empty()) return;
  if (run_.count > 1) axes.push_back(run_);
  std::ranges::sort(axes, {},
                    [](const Axis& axis) { return std::pair(std::abs(axis.storedStep), axis.outputStep); });

  for (const Axis& axis : axes) {
    Axis* inner = outer_.empty() ? nullptr : &outer_.back();
    if (inner && axis.storedStep == inner->storedStep * inner->count &&
        axis.outputStep == inner->outputStep * inner->count) {
      inner->count *= axis.count;
    } else {
      outer_.push_back(axis);
    }
  }
  std::ranges::reverse(outer_);
  run_ = outer_.back();
  outer_.pop_back();
}

Gatherer::Gatherer(const ByteView& view, int64_t origin, DType dtype, bool bigEndian,
                   const ByteSource* source)
    : bytes_(view.bytes),
      offset_(view.offset),
      pages_(view.buffer),
      origin_(origin),
      traits_(traitsOf(dtype)),
      alignment_(alignmentToConvert(dtype)),
      bigEndian_(bigEndian),
      unopenedSource_(source) {}

Bytes Gatherer::contiguous(int64_t firstBlock, int64_t blocks) {
  const Bytes stored(at(firstBlock), blocks * traits_.blockBytes);
  pages_.touch(stored.data(), std::ssize(stored));
  const bool aligned = reinterpret_cast<uintptr_t>(stored.data()) % alignment_ == 0;
  if (aligned && !bigEndian_) return stored;
  copy_.assign(stored.begin(), stored.end());
  return inMachineOrder();
}

Bytes Gatherer::scattered(const Runs& runs, int64_t blocks) {
  if (runs.isContiguous()) return contiguous(runs.first(), blocks);
  pages_.allowMore();
  copy_.resize(blocks * traits_.blockBytes);
  if (runs.run().outputStep == 1) {
    runs.forEach([&](int64_t stored, int64_t output) {
      copyRun(at(stored), runs.run(), &copy_[output * traits_.blockBytes]);
    });
  } else {
    transpose(runs);
  }
  return inMachineOrder();
}

/// Run by run, each element would go to a cache line of its own. So runs that end up side by side are staged
/// first.
void Gatherer::transpose(const Runs& runs) {
  // Enough runs side by side to fill whole cache lines of the output.
  constexpr int64_t kStripRuns = 64;
  const Runs::Axis& run = runs.run();
  // An odd number of cache lines, so that the staged runs do not compete for the same places in the cache.
  const int64_t pitch = (divideRoundingUp(run.count * traits_.blockBytes, 64) | 1) * 64;
  int64_t firstOutput = 0;
  int64_t staged = 0;
  const auto flush = [&, width = traits_.blockBytes] {
    transposeBytes({strip_.data(), pitch}, {&copy_[firstOutput * width], run.outputStep * width},
                   std::exchange(staged, 0), run.count, width);
  };
  runs.forEach([&](int64_t stored, int64_t output) {
    if (staged == kStripRuns || (staged > 0 && output != firstOutput + staged)) flush();
    if (staged == 0) firstOutput = output;
    strip_.resize(std::max<size_t>(strip_.size(), (staged + 1) * pitch));
    copyRun(at(stored), run, &strip_[staged++ * pitch]);
  });
  flush();
}

void Gatherer::copyRun(const uint8_t* from, const Runs::Axis& run, uint8_t* to) {
  // A run that spans more is touched piece by piece, so that its pages can be released on the way.
  constexpr int64_t kPieceBytes = 2 << 20;
  constexpr int64_t kBytesAhead = 1024;
  // A page fault maps at least this much, so past such a gap a read call is cheaper.
  constexpr int64_t kGapWorthACall = 64 << 10;
  const int64_t width = traits_.blockBytes;
  const int64_t stepBytes = run.storedStep * width;
  const int64_t distance = from - std::exchange(lastRun_, from);
  const bool isIsolated = run.storedStep == 1 && std::abs(distance) >= run.count * width + kGapWorthACall;
  if (isIsolated && readFromFile(from, {to, to + run.count * width})) return;

  // Runs are evenly spaced, and too short for the processor to notice by itself what comes next.

  for (int64_t ahead = 0; ahead < std::min(run.count * width, kBytesAhead); ahead += 64)
    __builtin_prefetch(from + distance + ahead, 0, 2);
  const int64_t perPiece = kPieceBytes / (std::abs(stepBytes) + 1) + 1;
  for (int64_t done = 0; done < run.count; done += perPiece) {
    const int64_t count = std::min(perPiece, run.count - done);
    const uint8_t* start = from + done * stepBytes;
    const int64_t reach = (count - 1) * stepBytes;
    pages_.touch(start + std::min<int64_t>(reach, 0), std::abs(reach) + width);
    if (run.storedStep == 1)
      std::memcpy(to + done * width, start, count * width);
    else
      transposeBytes({start, stepBytes}, {to + done * width, 0}, count, 1, width);
  }
}

bool Gatherer::readFromFile(const uint8_t* from, std::span<uint8_t> to) {
  if (unopenedSource_) file_ = std::exchange(unopenedSource_, nullptr)->openFile();
  return file_ && file_->read(offset_ + (from - bytes_.data()), to) == to.size();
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
