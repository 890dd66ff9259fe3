#pragma once

#include <functional>

#include "model/base/tensor/tensor_info.h"
#include "model/reading/decode/gatherer.h"
#include "model/reading/decode/tensor.h"

/// Weights whose codes and scales are stored as separate tensors.
namespace loupe {

/// A stored tensor that is a plain run of numbers. It is a fifth the size of a TensorInfo, and a model with
/// experts has a hundred thousand.
struct PlainPart {
  PlainPart(const TensorInfo& info)
      : dtype(info.dtype), shape(info.shape), source(info.source), offset(info.sourceOffset) {}

  TensorPtr open() const;

  DType dtype;
  Shape shape;
  std::shared_ptr<const ByteSource> source;
  int64_t offset;
};

/// Reads runs of a part. What it returns lasts until the next call.
class PartReader {
public:
  PartReader(const PlainPart& part, const std::stop_token& stop);

  Bytes bytes(int64_t first, int64_t count) { return gatherer_.contiguous(first, count); }
  void decode(int64_t first, std::span<float> out);
  std::span<const float> floats(int64_t first, int64_t count);

private:
  DType dtype_;
  Gatherer gatherer_;
  std::vector<uint8_t> aligned_;
  std::vector<float> floats_;
};

/// Decodes a packed weight, for one thread.
class Unpacker {
public:
  virtual ~Unpacker() = default;
  /// The values from the `first` on, in row-major order. They lie within one row.
  virtual void unpack(int64_t first, std::span<float> out) = 0;
};

using MakeUnpacker = std::function<std::unique_ptr<Unpacker>(const std::stop_token&)>;

TensorPtr makePackedTensor(const Shape& shape, std::vector<const PlainPart*> parts, MakeUnpacker make);

/// Multiplies each run of `groupSize` values by its own scale. The first value is the `first` of all, and the
/// first scale is that of its group.
void scaleGroups(std::span<float> values, int64_t first, int64_t groupSize, std::span<const float> scales);

/// How many groups the `count` values from the `first` on reach into.
constexpr int64_t groupsUnder(int64_t first, int64_t count, int64_t groupSize) {
  return (first + count - 1) / groupSize - first / groupSize + 1;
}

}  // namespace loupe
