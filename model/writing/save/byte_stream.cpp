#include "model/writing/save/byte_stream.h"

#include <algorithm>
#include <cmath>
#include "model/answers/export/value_stream.h"
#include "model/base/io/byte_reader.h"
#include "model/base/text/text.h"
#include "model/reading/decode/cast.h"
#include "model/reading/decode/convert.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

bool hasInfinity(Bytes bytes, DType dtype) {
  const auto anyIs = [&]<class Bits>(Bits infinity) {
    for (size_t at = 0; at < bytes.size(); at += sizeof(Bits))
      if (static_cast<Bits>(loadNumber<Bits>(&bytes[at]) << 1) == static_cast<Bits>(infinity << 1))
        return true;
    return false;
  };
  if (dtype == DType::F32) return anyIs(uint32_t{0x7F800000});
  return (dtype == DType::F16 && anyIs(uint16_t{0x7C00})) ||
         (dtype == DType::BF16 && anyIs(uint16_t{0x7F80}));
}

void refuseOverflow(const TensorInfo& tensor, const Region& tile, Bytes bytes, const Work& work) {
  std::vector<float> after(valueCount(tile));
  std::vector<double> before(after.size());
  convert(tensor.dtype, bytes.data(), after);
  const TensorPtr unrounded = tensor.recipe->openUnrounded();
  unrounded->reader(work.stop)->read(tile, before);
  for (int64_t i = 0; i < std::ssize(after); ++i)
    if (std::isinf(after[i]) && std::isfinite(before[i]))
      throw Error("its value {} at {} would become infinity; keep a wider dtype, or allow the overflow "
                  "(--allow-overflow)",
                  rounded(before[i], 6), bracketed(indexAt(tile, i)));
}

}  // namespace

bool isCopiedAsStored(const TensorInfo& tensor, const SavePlan& plan) {
  return tensor.source && !tensor.recipe && !tensor.negated && !tensor.conjugated &&
         tensor.bigEndian == plan.isBigEndian && (tensor.fault || tensor.isContiguous());
}

void streamRange(const ByteSource& source, ByteRange range, const Work& work, const ByteSink& sink) {
  constexpr int64_t kStep = 4 << 20;
  const auto held = source.hold();
  for (int64_t done = 0; done < range.size; done += kStep) {
    work.throwIfStopped();
    const ByteView view = source.view({range.offset + done, std::min(kStep, range.size - done)}, work.stop);
    sink(view.bytes);
    view.buffer->release(view.bytes);
    work.report(static_cast<double>(done + std::ssize(view.bytes)) / static_cast<double>(range.size));
  }
}

void streamTensor(const TensorInfo& tensor, const SavePlan& plan, const Work& work,
                  const ByteSink& sink) try {
  if (tensor.bytes == 0) return;
  if (isCopiedAsStored(tensor, plan))
    return streamRange(*tensor.source, {tensor.sourceOffset, tensor.bytes}, work, sink);
  const TensorPtr values = castTo(openTensor(tensor), tensor.dtype);
  const int64_t width = traitsOf(tensor.dtype).blockBytes;
  const bool mayOverflow = tensor.recipe && tensor.recipe->openUnrounded && !plan.options.allowsOverflow;
  std::vector<uint8_t> swapped;
  forEachTileInOrder(*values, wholeRegion(tensor.shape), 4 * sizeof(double), work,
                     [&](Tensor::Reader& reader, const Region& tile) {
                       const Bytes bytes = reader.elements(tile);
                       if (mayOverflow && hasInfinity(bytes, tensor.dtype))
                         refuseOverflow(tensor, tile, bytes, work);
                       if (!plan.isBigEndian) return sink(bytes);
                       swapped.assign(bytes.begin(), bytes.end());
                       for (auto element = swapped.begin(); element != swapped.end(); element += width)
                         std::reverse(element, element + width);
                       sink(swapped);
                     });
} catch (const FileChanged&) {
  throw;
} catch (const Error& error) {
  throw Error("{}: {}", printable(tensor.name, 200), error.what());
}

}  // namespace loupe
