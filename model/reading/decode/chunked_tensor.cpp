#include "model/reading/decode/chunked_tensor.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include "model/reading/decode/convert.h"
#include "model/reading/decode/gatherer.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

/// The positions that a region and a chunk share, as each of them counts those.
struct Meeting {
  Region inChunk;
  Region inRegion;
};

/// The first of a range's positions that lie from `low` up to `high`, and how many do.
Range positionsBetween(const Range& range, int64_t low, int64_t high) {
  const int64_t step = std::abs(range.step);
  const int64_t nearest = range.step > 0 ? low - range.start : range.start - (high - 1);
  const int64_t first = std::max<int64_t>(divideRoundingUp(nearest, step), 0);
  const int64_t end = std::min(divideRoundingUp(nearest + high - low, step), range.count);
  return {first, end - first};
}

std::optional<Meeting> meetingOf(const Region& region, const Chunk& chunk) {
  Meeting meeting;
  for (size_t axis = 0; axis < region.size(); ++axis) {
    const int64_t low = chunk.start[axis];
    const Range shared = positionsBetween(region[axis], low, low + chunk.values.shape[axis]);
    if (shared.count <= 0) return std::nullopt;
    meeting.inRegion.push_back(shared);
    meeting.inChunk.push_back({region[axis].at(shared.start) - low, shared.count, region[axis].step});
  }
  return meeting;
}

class ChunkedTensor final : public Tensor {
public:
  explicit ChunkedTensor(const TensorInfo& info)
      : Tensor({info.shape, info.chunks->front().values.strides, traitsOf(info.dtype).kind,
                fitsFloat(info.dtype), info.dtype}),
        chunks(info.chunks) {
    for (const Chunk& chunk : *chunks) pieces.push_back(openTensor(chunk.values));
  }

  void verifyUnchanged() const override {
    for (const TensorPtr& piece : pieces) piece->verifyUnchanged();
  }
  int64_t missingBytes() const override { return missingBytesOf(pieces); }

  std::shared_ptr<const std::vector<Chunk>> chunks;
  std::vector<TensorPtr> pieces;

private:
  std::unique_ptr<Reader> makeReader(const std::stop_token& stop) const override;
};

class ChunkReader final : public GenericReader<ChunkReader> {
public:
  ChunkReader(const ChunkedTensor& tensor, std::stop_token stop) : tensor_(tensor), stop_(std::move(stop)) {}

  template <class Out>
  void readAs(const Region& region, std::span<Out> out) {
    convert(dtype_, gather(region).data(), out);
  }

  Bytes gather(const Region& region) override {
    const std::vector<Chunk>& chunks = *tensor_.chunks;
    const int64_t count = valueCount(region);
    // The next tile of a scan mostly lies where the last did, so the search starts there.
    for (int64_t found = 0; found < count; next_ = (next_ + 1) % chunks.size()) {
      const auto meeting = meetingOf(region, chunks[next_]);
      if (!meeting) continue;
      const Bytes elements = readerOf(next_).elements(meeting->inChunk);
      if (valueCount(meeting->inChunk) == count) return elements;
      place(elements, meeting->inRegion, region);
      found += valueCount(meeting->inChunk);
    }
    return assembled_;
  }

private:
  /// Each keeps some megabytes of pages.
  static constexpr size_t kMostReaders = 8;

  Tensor::Reader& readerOf(size_t chunk) {
    const auto open = std::ranges::find(readers_, chunk, &OpenChunk::first);
    if (open != readers_.end()) return *open->second;
    if (readers_.size() == kMostReaders) readers_.pop_front();
    return *readers_.emplace_back(chunk, tensor_.pieces[chunk]->reader(stop_)).second;
  }

  void place(Bytes elements, const Region& where, const Region& region) {
    const int64_t width = traitsOf(dtype_).blockBytes;
    Shape shape(region.size());
    std::ranges::transform(region, shape.begin(), &Range::count);
    assembled_.resize(elementCount(shape) * width);
    const Runs runs(where, contiguousStrides(shape));
    const Runs::Axis& run = runs.run();
    const int64_t atOnce = run.storedStep == 1 ? run.count : 1;
    runs.forEach([&](int64_t to, int64_t from) {
      for (int64_t i = 0; i < run.count; i += atOnce)
        std::memcpy(&assembled_[(to + i * run.storedStep) * width], &elements[(from + i) * width],
                    atOnce * width);
    });
  }

  using OpenChunk = std::pair<size_t, std::unique_ptr<Tensor::Reader>>;

  const ChunkedTensor& tensor_;
  std::stop_token stop_;
  DType dtype_ = tensor_.chunks->front().values.dtype;
  size_t next_ = 0;
  std::deque<OpenChunk> readers_;
  std::vector<uint8_t> assembled_;
};

std::unique_ptr<Tensor::Reader> ChunkedTensor::makeReader(const std::stop_token& stop) const {
  return std::make_unique<ChunkReader>(*this, stop);
}

}  // namespace

TensorPtr chunkedTensor(const TensorInfo& info) {
  return std::make_shared<ChunkedTensor>(info);
}

}  // namespace loupe
