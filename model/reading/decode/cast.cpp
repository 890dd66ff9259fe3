#include "model/reading/decode/cast.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include "model/base/io/byte_source.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/half.h"
#include "model/reading/decode/convert.h"

namespace loupe {
namespace {

/// Leaves a trace of all that is cut off in the last bit, so that rounding further gives what rounding the
/// double would have.
float roundedToOdd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || std::isnan(value)) return nearest;
  return std::bit_cast<float>(
      (std::bit_cast<uint32_t>(nearest) - (std::abs(nearest) > std::abs(value) ? 1 : 0)) | 1U);
}

uint64_t checkedBits(const Scalar& value, const DTypeTraits& traits) {
  const bool isSigned = traits.kind == ValueKind::Signed;
  const uint64_t most =
      traits.dtype == DType::BOOL ? 1 : UINT64_MAX >> (64 - 8 * traits.blockBytes + (isSigned ? 1 : 0));
  const auto* whole = std::get_if<int64_t>(&value);
  const uint64_t pattern = whole ? static_cast<uint64_t>(*whole) : std::get<uint64_t>(value);
  if (whole && *whole < 0 ? !isSigned || ~pattern > most : pattern > most)
    throw Error("the value {} does not fit {}", exactText(value), traits.name);
  return pattern;
}

class CastReader final : public GenericReader<CastReader> {
public:
  CastReader(const Tensor& source, DType dtype, const std::stop_token& stop)
      : source_(source.reader(stop)), fitsFloat_(source.layout().fitsFloat), traits_(traitsOf(dtype)) {}

  template <class Out>
  void readAs(const Region& region, std::span<Out> out) {
    convert(traits_.dtype, gather(region).data(), out);
  }

  Bytes gather(const Region& region) override {
    bytes_.resize(valueCount(region) * traits_.blockBytes);
    if (traits_.dtype == DType::F16)
      narrow(region, [](float value) { return floatToHalf(value); });
    else if (traits_.dtype == DType::BF16)
      narrow(region, [](float value) { return floatToBfloat(value); });
    else if (traits_.dtype == DType::F32)
      source_->read(region, as<float>());
    else if (traits_.dtype == DType::F64)
      source_->read(region, as<double>());
    else
      encodeOneByOne(region);
    return bytes_;
  }

private:
  template <class Element>
  std::span<Element> as() {
    return {reinterpret_cast<Element*>(bytes_.data()), bytes_.size() / sizeof(Element)};
  }

  void narrow(const Region& region, const auto& round) {
    floats_.resize(valueCount(region));
    if (fitsFloat_) {
      source_->read(region, floats_);
    } else {
      std::vector<double> doubles(floats_.size());
      source_->read(region, doubles);
      std::ranges::transform(doubles, floats_.begin(), roundedToOdd);
    }
    std::ranges::transform(floats_, as<uint16_t>().begin(), round);
  }

  void encodeOneByOne(const Region& region) {
    std::vector<Scalar> values(valueCount(region));
    source_->read(region, values);
    for (size_t i = 0; i < values.size(); ++i) {
      if (const auto* z = std::get_if<Complex>(&values[i])) {
        as<float>()[2 * i] = static_cast<float>(z->real);
        as<float>()[2 * i + 1] = static_cast<float>(z->imaginary);
      } else {
        const uint64_t bits = checkedBits(values[i], traits_);
        std::memcpy(&bytes_[i * traits_.blockBytes], &bits, traits_.blockBytes);
      }
    }
  }

  std::unique_ptr<Tensor::Reader> source_;
  bool fitsFloat_;
  const DTypeTraits& traits_;
  std::vector<float> floats_;
  std::vector<uint8_t> bytes_;
};

class CastTensor final : public Tensor {
public:
  CastTensor(TensorPtr source, DType dtype)
      : Tensor({source->shape(), source->layout().strides, traitsOf(dtype).kind, fitsFloat(dtype), dtype}),
        source_(std::move(source)),
        dtype_(dtype) {}
  void verifyUnchanged() const override { source_->verifyUnchanged(); }
  int64_t missingBytes() const override { return source_->missingBytes(); }

private:
  std::unique_ptr<Reader> makeReader(const std::stop_token& stop) const override {
    return std::make_unique<CastReader>(*source_, dtype_, stop);
  }

  TensorPtr source_;
  DType dtype_;
};

}  // namespace

bool canCast(ValueKind kind, DType dtype) {
  if (dtype >= DType::F64 && dtype <= DType::BF16)
    return kind != ValueKind::Complex && kind != ValueKind::Opaque;
  if (dtype >= DType::I64 && dtype <= DType::BOOL) return isInteger(kind);
  return dtype == DType::C64 && kind == ValueKind::Complex;
}

TensorPtr castTo(TensorPtr source, DType dtype) {
  if (source->layout().elementType == dtype) return source;
  if (!canCast(source->layout().kind, dtype))
    throw Error("its values cannot be stored as {}", traitsOf(dtype).name);
  return std::make_shared<CastTensor>(std::move(source), dtype);
}

}  // namespace loupe
