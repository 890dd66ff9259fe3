#include "model/reading/decode/packed/packed_tensor.h"

#include <Eigen/Core>
#include <algorithm>

#include "model/reading/decode/convert.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

class PackedReader final : public GenericReader<PackedReader> {
public:
  PackedReader(const Tensor::Layout& layout, std::unique_ptr<Unpacker> unpacker)
      : layout_(layout), unpacker_(std::move(unpacker)) {}

  template <class Out>
  void readAs(const Region& region, std::span<Out> out) {
    const Runs runs(region, layout_.strides);
    const Runs::Axis& run = runs.run();
    runs.forEach([&](int64_t stored, int64_t output) {
      if constexpr (std::same_as<Out, float>) {
        if (run.storedStep == 1 && run.outputStep == 1) return unpack(stored, out.subspan(output, run.count));
      }
      pick(stored, run, out.subspan(output));
    });
  }

private:
  /// Values that lie closer than this are decoded with those between them.
  static constexpr int64_t kPieceValues = 512;

  void unpack(int64_t first, std::span<float> out) {
    const int64_t columns = layout_.shape.back();
    for (int64_t done = 0; done < std::ssize(out);) {
      const int64_t count = std::min(std::ssize(out) - done, columns - (first + done) % columns);
      unpacker_->unpack(first + done, out.subspan(done, count));
      done += count;
    }
  }

  template <class Out>
  void pick(int64_t stored, const Runs::Axis& run, std::span<Out> out) {
    const int64_t step = run.storedStep;
    const int64_t perPiece = (kPieceValues - 1) / std::abs(step) + 1;
    std::array<float, kPieceValues> piece{};
    for (int64_t done = 0; done < run.count; done += perPiece) {
      const int64_t count = std::min(perPiece, run.count - done);
      const int64_t reach = (count - 1) * step;
      const int64_t lead = std::max<int64_t>(-reach, 0);
      unpack(stored + done * step - lead, std::span(piece).first(std::abs(reach) + 1));
      for (int64_t i = 0; i < count; ++i) out[(done + i) * run.outputStep] = piece[lead + i * step];
    }
  }

  const Tensor::Layout& layout_;
  std::unique_ptr<Unpacker> unpacker_;
};

}  // namespace

TensorPtr PlainPart::open() const {
  TensorInfo info{.dtype = dtype, .source = source, .sourceOffset = offset};
  info.setShape(shape);
  return openTensor(info);
}

PartReader::PartReader(const PlainPart& part, const std::stop_token& stop)
    : dtype_(part.dtype),
      gatherer_(
          part.source->lazyView({part.offset, elementCount(part.shape) * traitsOf(dtype_).blockBytes}, stop),
          part.offset, DType::U8, false) {}

void PartReader::decode(int64_t first, std::span<float> out) {
  const int64_t width = traitsOf(dtype_).blockBytes;
  Bytes stored = bytes(first * width, std::ssize(out) * width);
  if (reinterpret_cast<uintptr_t>(stored.data()) % alignmentToConvert(dtype_) != 0) {
    aligned_.assign(stored.begin(), stored.end());
    stored = aligned_;
  }
  convert(dtype_, stored.data(), out);
}

std::span<const float> PartReader::floats(int64_t first, int64_t count) {
  floats_.resize(count);
  decode(first, floats_);
  return floats_;
}

TensorPtr makePackedTensor(const Shape& shape, std::vector<const PlainPart*> parts, MakeUnpacker make) {
  std::vector<TensorPtr> sources(parts.size());
  std::ranges::transform(parts, sources.begin(), &PlainPart::open);
  const Tensor::Layout layout{shape, contiguousStrides(shape)};
  return computedTensor(layout, std::move(sources),
                        [layout, make = std::move(make)](const std::stop_token& stop) {
                          return std::make_unique<PackedReader>(layout, make(stop));
                        });
}

void scaleGroups(std::span<float> values, int64_t first, int64_t groupSize, std::span<const float> scales) {
  int64_t room = groupSize - first % groupSize;
  for (const float scale : scales) {
    const int64_t count = std::min(room, std::ssize(values));
    Eigen::Map<Eigen::ArrayXf>(values.data(), count) *= scale;
    values = values.subspan(count);
    room = groupSize;
  }
}

}  // namespace loupe
