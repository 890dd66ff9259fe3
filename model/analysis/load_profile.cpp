#include "model/analysis/load_profile.h"

#include <Eigen/Core>
#include <cstring>
#include <mutex>

#include "model/decode/convert.h"
#include "model/decode/gatherer.h"
#include "model/decode/stored_tensor.h"
#include "model/io/file.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

constexpr int64_t kTileValues = 1 << 18;
constexpr int64_t kLargestReadBytes = 4 << 20;
/// The destination is reused so that any model fits, but is too large for the processor's inner caches.
constexpr int64_t kDestinationBytes = 16 << 20;

class BorrowedBuffer final : public Buffer {
public:
  explicit BorrowedBuffer(Bytes bytes) : bytes_(bytes) {}
  Bytes bytes() const override { return bytes_; }

private:
  Bytes bytes_;
};

/// A tensor as a loader sees it: blocks in the order of storage.
struct Blocks {
  Shape shape;
  Strides strides;

  explicit Blocks(const TensorInfo& info) {
    const DTypeTraits& traits = traitsOf(info.dtype);
    const TensorInfo ordered = inStorageOrder(info);
    shape = traits.isPacked() ? Shape{info.extent() / traits.blockBytes} : ordered.shape;
    strides = traits.isPacked() ? Strides{1} : ordered.strides;
  }

  /// The blocks from a tile's first to its last.
  int64_t reachOf(const Region& tile) const {
    int64_t reach = 1;
    for (size_t axis = 0; axis < tile.size(); ++axis) reach += (tile[axis].count - 1) * strides[axis];
    return reach;
  }

  Tiling tiling(const DTypeTraits& traits) const {
    for (int64_t blocks = kTileValues / traits.blockValues;; blocks /= 2) {
      Tiling tiling(wholeRegion(shape), blocks);
      if (reachOf(tiling.tile(0)) * traits.blockBytes <= kLargestReadBytes) return tiling;
    }
  }
};

/// One thread's buffers, touched in advance so that no tensor pays for their first use.
class Loader {
public:
  Loader(const LoadOptions& options, const Work& work) : options_(options), work_(work) {}

  PhaseTimes load(const TensorInfo& info, const std::string& path) {
    times_ = {};
    if (info.count() == 0) return times_;
    const DTypeTraits& traits = traitsOf(info.dtype);
    const Blocks blocks(info);
    const Tiling tiling = blocks.tiling(traits);
    clock_.lap();
    const auto buffer = info.source->load(work_.stop);
    // An inflated tensor has no place in its file to read from.
    const std::unique_ptr<const File> file(options_.readCalls && info.offset ? new File(File::open(path))
                                                                             : nullptr);
    PageBudget pages(buffer);
    for (int64_t number = 0; number < tiling.size(); ++number) {
      work_.throwIfStopped();
      const Region tile = tiling.tile(number);
      const Runs runs(tile, blocks.strides);
      const int64_t skipped = runs.first() * traits.blockBytes;
      Bytes stored =
          buffer->bytes().subspan(info.sourceOffset + skipped, blocks.reachOf(tile) * traits.blockBytes);
      if (file) {
        file->read(info.offset.value_or(0) + skipped, std::span(readBuffer_).first(stored.size()));
        stored = Bytes(readBuffer_).first(stored.size());
      } else {
        pages.touch(stored.data(), std::ssize(stored));
      }
      times_[Phase::Read] += clock_.lap();

      Gatherer gatherer(std::make_shared<BorrowedBuffer>(stored), -skipped, info.dtype, info.bigEndian);
      const Bytes gathered = gatherer.scattered(runs, valueCount(tile));
      times_[gathered.data() == stored.data() ? Phase::Read : Phase::Memcpy] += clock_.lap();
      store(options_.convert ? decode(info.dtype, gathered) : gathered);
    }
    return times_;
  }

private:
  Bytes decode(DType dtype, Bytes blocks) {
    const DTypeTraits& traits = traitsOf(dtype);
    const std::span values(floats_.data(), blocks.size() / traits.blockBytes * traits.blockValues);
    convert(dtype, blocks.data(), values);
    times_[Phase::Convert] += clock_.lap();
    return {reinterpret_cast<const uint8_t*>(values.data()), values.size_bytes()};
  }

  void store(Bytes bytes) {
    if (filled_ + std::ssize(bytes) > destination_.size()) filled_ = 0;
    std::memcpy(destination_.data() + filled_, bytes.data(), bytes.size());
    filled_ += std::ssize(bytes);
    times_[Phase::CopyToBackend] += clock_.lap();
  }

  const LoadOptions& options_;
  const Work& work_;
  std::vector<uint8_t> readBuffer_ = std::vector<uint8_t>(options_.readCalls ? kLargestReadBytes : 0);
  Eigen::ArrayXf floats_ = Eigen::ArrayXf::Ones(kTileValues);
  Eigen::ArrayX<uint8_t> destination_ = Eigen::ArrayX<uint8_t>::Ones(kDestinationBytes);
  int64_t filled_ = 0;
  Stopwatch clock_;
  PhaseTimes times_;
};

}  // namespace

std::string LoadProfile::summary() const {
  const std::string throughput = humanThroughput(bytes, wallMilliseconds);
  return concat("Loaded ", humanBytes(bytes), " in ", humanMilliseconds(wallMilliseconds),
                throughput.empty() ? "" : ", ", throughput);
}

void dropFromPageCache(const Checkpoint& checkpoint) {
  for (const CheckpointFile& file : checkpoint.files) {
    // The system keeps any page that is mapped.
    const auto buffer = file.source->load({});
    buffer->release(buffer->bytes());
    File::open(file.path).dropCachedPages();
  }
}

LoadProfile profileLoad(const Checkpoint& checkpoint, std::span<const int> tensors,
                        const LoadOptions& options, const Work& work) {
  LoadProfile profile{.phases = checkpoint.openTimes};
  for (const int number : tensors) {
    const TensorInfo& info = checkpoint.tensors[number];
    if (!info.fault) profile.tensors.push_back({.tensor = number, .bytes = info.bytes});
  }
  std::vector<Loader> loaders;
  while (loaders.size() < std::min<size_t>(work.threads, profile.tensors.size()))
    loaders.emplace_back(options, work);
  if (options.cold) dropFromPageCache(checkpoint);

  const Stopwatch clock;
  const auto now = [&] { return checkpoint.openTimes.total() + clock.milliseconds(); };
  std::mutex findingsMutex;
  parallelFor(std::ssize(profile.tensors), work, [&](int worker, int64_t item) {
    TensorLoad& load = profile.tensors[item];
    const TensorInfo& info = checkpoint.tensors[load.tensor];
    load.thread = worker;
    load.startMilliseconds = now();
    try {
      load.phases = loaders[worker].load(info, checkpoint.files[info.file].path);
    } catch (const Error& error) {
      const std::scoped_lock lock(findingsMutex);
      profile.findings.push_back({codes::kBadData, error.what(), info.name});
      load.tensor = -1;
    }
  });
  profile.wallMilliseconds = now();
  for (const CheckpointFile& file : checkpoint.files) file.source->verifyUnchanged();

  std::erase_if(profile.tensors, [](const TensorLoad& load) { return load.tensor < 0; });
  for (const TensorLoad& load : profile.tensors) {
    profile.phases += load.phases;
    profile.bytes += load.bytes;
  }
  return profile;
}

}  // namespace loupe
