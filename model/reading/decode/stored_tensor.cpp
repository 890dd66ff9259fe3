#include "model/reading/decode/stored_tensor.h"

#include "model/base/io/download_context.h"
#include "model/base/tensor/error.h"
#include "model/reading/decode/chunked_tensor.h"
#include "model/reading/decode/convert.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/gatherer.h"

namespace loupe {
namespace {

/// Negates as PyTorch does, where an integer wraps at its own width.
Scalar negative(const Scalar& value, int64_t width) {
  const int64_t spareBits = 64 - 8 * width;
  return std::visit(Overloaded{[](std::floating_point auto number) -> Scalar { return -number; },
                               [&]<std::integral Whole>(Whole number) -> Scalar {
                                 return static_cast<Whole>(-static_cast<uint64_t>(number) << spareBits) >>
                                        spareBits;
                               },
                               [](Complex z) -> Scalar { return Complex{-z.real, -z.imaginary}; }},
                    value);
}

class StoredReader final : public GenericReader<StoredReader> {
public:
  StoredReader(const TensorInfo& info, const std::stop_token& stop)
      : info_(info),
        traits_(traitsOf(info.dtype)),
        gatherer_(info.source->lazyView({info.sourceOffset, info.extent()}, stop), info.sourceOffset,
                  info.dtype, info.bigEndian, info.source.get()) {}

  Bytes gather(const Region& region) override {
    return gatherer_.scattered(Runs(region, info_.strides), valueCount(region));
  }

  template <class Out>
  void readAs(const Region& region, std::span<Out> out) {
    if (!info_.negated && !info_.conjugated) return decode(region, out);
    std::vector<Scalar> exact(out.size());
    decode(region, std::span(exact));
    std::ranges::transform(exact, out.begin(), [&](Scalar value) -> Out {
      if (auto* z = std::get_if<Complex>(&value); z && info_.conjugated) z->imaginary = -z->imaginary;
      if (info_.negated) value = negative(value, std::min<int64_t>(traits_.blockBytes, 8));
      if constexpr (std::same_as<Out, Scalar>)
        return value;
      else
        return static_cast<Out>(toDouble(value));
    });
  }

private:
  template <class Out>
  void decode(const Region& region, std::span<Out> out) {
    if (!traits_.hasBlocks()) return convert(info_.dtype, gather(region).data(), out);
    const Runs runs(region, info_.strides);
    runs.forEach([&](int64_t stored, int64_t output) { decodeRun(stored, runs.run(), out.subspan(output)); });
  }

  template <class Out>
  void decodeRun(int64_t stored, const Runs::Axis& run, std::span<Out> out) {
    const int64_t perBlock = traits_.blockValues;
    const bool dense = run.storedStep == 1 && run.outputStep == 1;
    for (int64_t i = 0; i < run.count;) {
      const int64_t position = stored + i * run.storedStep;
      const int64_t wholeBlocks = dense && position % perBlock == 0 ? (run.count - i) / perBlock : 0;
      if (wholeBlocks > 0) {
        const Bytes bytes = gatherer_.contiguous(position / perBlock, wholeBlocks);
        convert(info_.dtype, bytes.data(), out.subspan(i, wholeBlocks * perBlock));
        i += wholeBlocks * perBlock;
      } else {
        out[i++ * run.outputStep] = decodedBlock(position / perBlock)[position % perBlock];
      }
    }
  }

  const std::vector<float>& decodedBlock(int64_t block) {
    if (block != lastBlock_) {
      lastValues_.resize(traits_.blockValues);
      convert(info_.dtype, gatherer_.contiguous(block, 1).data(), lastValues_);
      lastBlock_ = block;
    }
    return lastValues_;
  }

  const TensorInfo& info_;
  const DTypeTraits& traits_;
  Gatherer gatherer_;
  int64_t lastBlock_ = -1;
  std::vector<float> lastValues_;
};

Tensor::Layout layoutOf(const TensorInfo& info) {
  const DTypeTraits& traits = traitsOf(info.dtype);
  const bool verbatim = !traits.hasBlocks() && !info.negated && !info.conjugated;
  return {info.shape, info.strides, traits.kind, fitsFloat(info.dtype),
          verbatim ? std::optional(info.dtype) : std::nullopt};
}

class StoredTensor final : public Tensor {
public:
  explicit StoredTensor(TensorInfo info) : Tensor(layoutOf(info)), info_(std::move(info)) {}

  std::unique_ptr<Reader> makeReader(const std::stop_token& stop) const override {
    return std::make_unique<StoredReader>(info_, stop);
  }
  TensorPtr unordered() const override { return std::make_shared<StoredTensor>(inStorageOrder(info_)); }
  void verifyUnchanged() const override {
    if (info_.source) info_.source->verifyUnchanged();
  }
  int64_t missingBytes() const override {
    return count() > 0 ? info_.source->missingBytes({info_.sourceOffset, info_.extent()}) : 0;
  }

private:
  TensorInfo info_;
  std::shared_ptr<const void> held_ = info_.source ? info_.source->hold() : nullptr;
};

bool isWithinSource(const TensorInfo& info, int64_t bytes) {
  return info.source && info.sourceOffset >= 0 && bytes <= info.source->size() - info.sourceOffset;
}

}  // namespace

TensorPtr openTensor(const TensorInfo& info) {
  if (info.fault) throw Error(info.fault->message);
  if (info.recipe) return info.recipe->open();
  if (info.chunks) return chunkedTensor(info);
  if (info.count() > 0 && !isWithinSource(info, info.extent())) throw Error("its data lies outside its file");
  TensorPtr stored = std::make_shared<StoredTensor>(info);
  if (!info.affine) return stored;
  return dequantised(stored, openTensor(info.affine->scales), openTensor(info.affine->zeroPoints));
}

TensorPtr openRawBytes(const TensorInfo& info) {
  if (info.bytes <= 0 || !info.isContiguous() || !isWithinSource(info, info.bytes)) return nullptr;
  const int64_t rows = info.count() > 0 && info.shape.size() > 1 ? info.count() / info.shape.back() : 1;
  TensorInfo raw{.dtype = DType::U8, .source = info.source, .sourceOffset = info.sourceOffset};
  raw.setShape(rows > 1 && info.bytes % rows == 0 ? Shape{rows, info.bytes / rows} : Shape{info.bytes});
  return openTensor(raw);
}

TensorInfo inStorageOrder(const TensorInfo& info) {
  TensorInfo ordered = info;
  if (info.count() == 0) return ordered;
  ordered.shape.clear();
  ordered.strides.clear();
  for (const size_t axis : axesByStride(info.strides)) {
    const int64_t size = info.shape[axis];
    if (size == 1) continue;
    if (!ordered.shape.empty() && ordered.strides.back() == size * info.strides[axis]) {
      ordered.shape.back() *= size;
      ordered.strides.back() = info.strides[axis];
    } else {
      ordered.shape.push_back(size);
      ordered.strides.push_back(info.strides[axis]);
    }
  }
  return ordered;
}

int64_t missingBytesOf(const Checkpoint& checkpoint, std::span<const TensorInfo* const> tensors) {
  int64_t inFiles = 0;
  for (const CheckpointFile& file : checkpoint.files) inFiles += file.source->missingBytes({0, file.bytes});
  if (inFiles == 0) return 0;
  int64_t missing = 0;
  for (const TensorInfo* tensor : tensors) errorIn([&] { missing += openTensor(*tensor)->missingBytes(); });
  // Tensors may share their bytes.
  return std::min(missing, inFiles);
}

void announceReading(const Checkpoint& checkpoint, std::span<const TensorId> tensors) {
  TensorList infos(tensors.size());
  std::ranges::transform(tensors, infos.begin(), [&](TensorId id) { return &checkpoint.tensor(id); });
  DownloadContext::announce(missingBytesOf(checkpoint, infos));
}

void swapLastAxes(TensorInfo& tensor) {
  std::swap(tensor.shape.end()[-2], tensor.shape.back());
  std::swap(tensor.strides.end()[-2], tensor.strides.back());
  if (!tensor.recipe) return;
  Recipe recipe = *tensor.recipe;
  for (auto* open : {&recipe.open, &recipe.openUnrounded})
    if (*open) *open = [inner = *open] { return transposed(inner()); };
  tensor.recipe = std::make_shared<Recipe>(std::move(recipe));
}

std::string errorIn(const std::function<void()>& read) {
  try {
    read();
    return {};
  } catch (const FileChanged&) {
    throw;
  } catch (const Error& error) {
    return error.what();
  }
}

void recordingBadData(std::vector<Finding>& findings, const std::string& tensor,
                      const std::function<void()>& read) {
  if (std::string error = errorIn(read); !error.empty())
    findings.push_back({codes::kBadData, std::move(error), tensor});
}

}  // namespace loupe
