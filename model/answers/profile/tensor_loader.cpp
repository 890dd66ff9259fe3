#include "model/answers/profile/tensor_loader.h"

#include <cstring>

#include "model/reading/decode/convert.h"
#include "model/reading/decode/gatherer.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

constexpr int64_t kLoadedTileValues = 1 << 18;
constexpr int64_t kLargestReadBytes = 4 << 20;
/// The destination is reused so that any model fits, but is too large for the processor's inner caches.
constexpr int64_t kDestinationBytes = 16 << 20;

/// A tensor as a loader sees it: blocks in the order of storage.
struct Blocks {
  Shape shape;
  Strides strides;

  explicit Blocks(const TensorInfo& info) {
    const DTypeTraits& traits = traitsOf(info.dtype);
    const TensorInfo ordered = inStorageOrder(info);
    shape = traits.hasBlocks() ? Shape{info.extent() / traits.blockBytes} : ordered.shape;
    strides = traits.hasBlocks() ? Strides{1} : ordered.strides;
  }

  /// The blocks from a tile's first to its last.
  int64_t reachOf(const Region& tile) const {
    int64_t reach = 1;
    for (size_t axis = 0; axis < tile.size(); ++axis) reach += (tile[axis].count - 1) * strides[axis];
    return reach;
  }

  Tiling tiling(const DTypeTraits& traits) const {
    for (int64_t blocks = kLoadedTileValues / traits.blockValues;; blocks /= 2) {
      Tiling tiling(wholeRegion(shape), blocks);
      if (reachOf(tiling.tile(0)) * traits.blockBytes <= kLargestReadBytes) return tiling;
    }
  }
};

/// Takes the page faults now, or they would be charged to whichever phase first read the bytes.
void faultIn(Bytes bytes) {
  constexpr size_t kSmallestPage = 4096;
  const volatile uint8_t* first = bytes.data();
  for (size_t i = 0; i < bytes.size(); i += kSmallestPage) (void)first[i];
  (void)first[bytes.size() - 1];
}

}  // namespace

TensorLoader::TensorLoader(const LoadOptions& options, const Work& work)
    : options_(options),
      work_(work),
      readBuffer_(options.io == Io::ReadCalls ? kLargestReadBytes : 0),
      floats_(Eigen::ArrayXf::Ones(kLoadedTileValues)),
      destination_(Eigen::ArrayX<uint8_t>::Ones(kDestinationBytes)) {}

PhaseTimes TensorLoader::load(const TensorInfo& info) {
  times_ = {};
  if (info.count() == 0) return times_;
  clock_.lap();
  ++laps_;
  const DTypeTraits& traits = traitsOf(info.dtype);
  const Blocks blocks(info);
  const Tiling tiling = blocks.tiling(traits);
  turnTo(*info.source);
  for (int64_t number = 0; number < tiling.size(); ++number) {
    work_.throwIfStopped();
    const Region tile = tiling.tile(number);
    const Runs runs(tile, blocks.strides);
    const int64_t skipped = runs.first() * traits.blockBytes;
    const Bytes stored = bringIn(info.sourceOffset + skipped, blocks.reachOf(tile) * traits.blockBytes);
    Gatherer gatherer({stored, skipped}, 0, info.dtype, info.bigEndian);
    endPhase(Phase::Read);

    const Bytes gathered = gatherer.scattered(runs, valueCount(tile));
    if (gathered.data() != stored.data()) endPhase(Phase::Memcpy);
    store(options_.convert ? decode(info.dtype, gathered) : gathered);
  }
  return times_;
}

void TensorLoader::turnTo(const ByteSource& source) {
  if (source_ == &source) return;
  const ByteView all = source.view({0, source.size()}, work_.stop);
  file_ = options_.io == Io::ReadCalls ? source.openFile() : nullptr;
  mapped_ = all.bytes;
  pages_ = std::make_unique<PageBudget>(all.buffer);
  source_ = &source;
}

Bytes TensorLoader::bringIn(int64_t offset, int64_t bytes) {
  if (file_) {
    const auto room = std::span(readBuffer_).first(bytes);
    file_->read(offset, room);
    return room;
  }
  const Bytes part = mapped_.subspan(offset, bytes);
  pages_->touch(part.data(), bytes);
  faultIn(part);
  return part;
}

Bytes TensorLoader::decode(DType dtype, Bytes blocks) {
  const DTypeTraits& traits = traitsOf(dtype);
  const std::span values(floats_.data(), blocks.size() / traits.blockBytes * traits.blockValues);
  convert(dtype, blocks.data(), values);
  endPhase(Phase::Convert);
  return {reinterpret_cast<const uint8_t*>(values.data()), values.size_bytes()};
}

void TensorLoader::store(Bytes bytes) {
  if (filled_ + std::ssize(bytes) > destination_.size()) filled_ = 0;
  std::memcpy(destination_.data() + filled_, bytes.data(), bytes.size());
  filled_ += std::ssize(bytes);
  endPhase(Phase::CopyToBackend);
}

void TensorLoader::endPhase(Phase phase) {
  times_[phase] += clock_.lap();
  ++laps_;
}

}  // namespace loupe
