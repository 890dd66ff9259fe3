// The few vector operations that every block decoder is made of. Included once for each Highway target.
#if defined(LOUPE_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOUPE_LANES_INL_H
#undef LOUPE_LANES_INL_H
#else
#define LOUPE_LANES_INL_H
#endif

#include <hwy/highway.h>

#include "model/io/byte_reader.h"
#include "model/tensor/half.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// No block has fewer than 16 values on one scale, so no load of this width leaves its block.
using FloatLanes = hn::CappedTag<float, 16>;
using CodeLanes = hn::RebindToSigned<FloatLanes>;
using WordLanes = hn::RebindToUnsigned<FloatLanes>;
using Codes = hn::Vec<CodeLanes>;

HWY_INLINE float halfAt(const uint8_t* bytes) {
  return halfToFloat(loadNumber<uint16_t>(bytes));
}

HWY_INLINE Codes unsignedBytes(const uint8_t* bytes) {
  return hn::PromoteTo(CodeLanes(), hn::LoadU(hn::Rebind<uint8_t, CodeLanes>(), bytes));
}

HWY_INLINE Codes signedBytes(const void* bytes) {
  return hn::PromoteTo(CodeLanes(),
                       hn::LoadU(hn::Rebind<int8_t, CodeLanes>(), static_cast<const int8_t*>(bytes)));
}

/// The `Bits` bits at `shift` of each byte.
template <int Bits>
HWY_INLINE Codes fieldOfEach(const uint8_t* bytes, int shift) {
  return hn::And(hn::ShiftRightSame(unsignedBytes(bytes), shift), hn::Set(CodeLanes(), (1 << Bits) - 1));
}

/// Successive `Bits`-wide fields of one word, lowest first.
template <int Bits>
HWY_INLINE Codes fieldsOfWord(uint32_t word) {
  const WordLanes words;
  const auto shifted = hn::Shr(hn::Set(words, word), hn::Mul(hn::Iota(words, 0), hn::Set(words, Bits)));
  return hn::And(hn::BitCast(CodeLanes(), shifted), hn::Set(CodeLanes(), (1 << Bits) - 1));
}

template <int LowBits>
HWY_INLINE Codes withHighBits(Codes low, Codes high) {
  return hn::Or(low, hn::ShiftLeft<LowBits>(high));
}

HWY_INLINE Codes minus(Codes codes, int bias) {
  return hn::Sub(codes, hn::Set(CodeLanes(), bias));
}

/// Writes `Count` values of scale x code - offset and moves `out` past them.
/// `codesAt(i)` gives the codes from the i-th on.
template <int Count, class CodesAt>
HWY_INLINE void emit(float*& out, float scale, float offset, const CodesAt& codesAt) {
  const FloatLanes floats;
  for (int i = 0; i < Count; i += static_cast<int>(hn::Lanes(floats))) {
    const auto scaled = hn::Mul(hn::Set(floats, scale), hn::ConvertTo(floats, codesAt(i)));
    hn::StoreU(hn::Sub(scaled, hn::Set(floats, offset)), floats, out + i);
  }
  out += Count;
}

}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
