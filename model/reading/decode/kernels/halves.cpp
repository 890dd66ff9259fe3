// The 16-bit floats, and the usual 8-bit one.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/reading/decode/kernels/halves.cpp"
#include <hwy/foreach_target.h>

#include "model/base/io/system.h"
#include "model/reading/decode/kernels/decoders.h"
#include "model/reading/decode/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

using Floats = hn::Vec<FloatLanes>;

using PatternLanes = hn::Rebind<uint16_t, FloatLanes>;
using Patterns = hn::Vec<PatternLanes>;

Floats fromBrainFloats(Patterns patterns) {
  return hn::BitCast(FloatLanes(), hn::ShiftLeft<16>(hn::PromoteTo(CodeLanes(), patterns)));
}

Floats fromHalves(Patterns patterns) {
  const FloatLanes floats;
  if constexpr (kConvertsHalves)
    return hn::PromoteTo(floats, hn::BitCast(hn::Rebind<hwy::float16_t, FloatLanes>(), patterns));
  const CodeLanes codes;
  const Codes bits = hn::PromoteTo(codes, patterns);
  const Codes magnitude = hn::And(bits, hn::Set(codes, 0x7FFF));
  const Codes exponentShift =
      hn::IfThenElse(hn::Gt(magnitude, hn::Set(codes, 0x7BFF)), hn::Set(codes, (255 - 31) << 23),
                     hn::Set(codes, (127 - 15) << 23));
  const Codes normal = hn::Add(hn::ShiftLeft<13>(magnitude), exponentShift);
  const Codes subnormal =
      hn::BitCast(codes, hn::Mul(hn::ConvertTo(floats, magnitude), hn::Set(floats, 0x1p-24F)));
  const Codes sign = hn::ShiftLeft<16>(hn::Xor(bits, magnitude));
  return hn::BitCast(
      floats, hn::Or(sign, hn::IfThenElse(hn::Lt(magnitude, hn::Set(codes, 0x400)), subnormal, normal)));
}

template <Floats (*Widen)(Patterns)>
void eachValue(const uint8_t* bytes, int64_t count, float* out) {
  const FloatLanes floats;
  const auto* patterns = reinterpret_cast<const uint16_t*>(bytes);
  const auto lanes = static_cast<int64_t>(hn::Lanes(floats));
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    fetchAhead<1>(patterns + i);
    hn::StoreU(Widen(hn::LoadU(PatternLanes(), patterns + i)), floats, out + i);
  }
  for (; i < count; ++i) out[i] = hn::GetLane(Widen(hn::Set(PatternLanes(), patterns[i])));
}

Floats fromE4M3(Codes bits) {
  const CodeLanes codes;
  const Codes magnitude = hn::And(bits, hn::Set(codes, 0x7F));
  const Codes normal = hn::IfThenElse(hn::Eq(magnitude, hn::Set(codes, 0x7F)), hn::Set(codes, 0x7FC00000),
                                      hn::Add(hn::ShiftLeft<20>(magnitude), hn::Set(codes, (127 - 7) << 23)));
  const Codes subnormal =
      hn::BitCast(codes, hn::Mul(hn::ConvertTo(FloatLanes(), magnitude), hn::Set(FloatLanes(), 0x1p-9F)));
  const Codes sign = hn::ShiftLeft<24>(hn::Xor(bits, magnitude));
  return hn::BitCast(FloatLanes(),
                     hn::Or(sign, hn::IfThenElse(hn::Lt(magnitude, hn::Set(codes, 8)), subnormal, normal)));
}

HWY_FLATTEN void eachE4M3(const uint8_t* bytes, int64_t count, float* out) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(FloatLanes()));
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    fetchAhead<1>(bytes + i);
    hn::StoreU(fromE4M3(unsignedBytes(bytes + i)), FloatLanes(), out + i);
  }
  for (; i < count; ++i) out[i] = hn::GetLane(fromE4M3(hn::Set(CodeLanes(), bytes[i])));
}

Decoder findDecoder(DType dtype) {
  switch (dtype) {
    case DType::F16: return eachValue<fromHalves>;
    case DType::BF16: return eachValue<fromBrainFloats>;
    case DType::F8_E4M3: return eachE4M3;
    default: return nullptr;
  }
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(findDecoder);

Decoder halfDecoder(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(findDecoder)(dtype);
}

}  // namespace loupe
#endif
