// The few vector operations that every block decoder is made of. Included once for each Highway target.
#if defined(LOUPE_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOUPE_LANES_INL_H
#undef LOUPE_LANES_INL_H
#else
#define LOUPE_LANES_INL_H
#endif

#include <hwy/highway.h>

#include "model/base/io/byte_reader.h"
#include "model/base/tensor/half.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// No block has fewer than 16 values on one scale, so no load of this width leaves its block.
using FloatLanes = hn::CappedTag<float, 16>;
using CodeLanes = hn::RebindToSigned<FloatLanes>;
using WordLanes = hn::RebindToUnsigned<FloatLanes>;
using Codes = hn::Vec<CodeLanes>;

/// Elsewhere, Highway's conversion may turn NaN and infinity into finite numbers.
inline constexpr bool kConvertsHalves = HWY_ARCH_X86 != 0 && HWY_TARGET <= HWY_AVX2;

HWY_INLINE float halfAt(const uint8_t* bytes) {
  const auto bits = loadNumber<uint16_t>(bytes);
  if constexpr (!kConvertsHalves) return halfToFloat(bits);
  const hn::CappedTag<float, 4> floats;
  const auto words = hn::Set(hn::Rebind<uint16_t, decltype(floats)>(), bits);
  return hn::GetLane(
      hn::PromoteTo(floats, hn::BitCast(hn::Rebind<hwy::float16_t, decltype(floats)>(), words)));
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

/// The entries of a table that the nibbles at `shift` of each byte select.
HWY_INLINE Codes lookUpNibbles(const std::array<int8_t, 16>& table, const uint8_t* bytes, int shift) {
#if HWY_TARGET == HWY_SCALAR
  return signedBytes(&table[*bytes >> shift & 15]);
#else
  const hn::Rebind<uint8_t, CodeLanes> narrow;
  const auto nibbles = hn::And(hn::ShiftRightSame(hn::LoadU(narrow, bytes), shift), hn::Set(narrow, 15));
  const auto entries = hn::TableLookupBytes(hn::LoadU(hn::Full128<int8_t>(), table.data()), nibbles);
  return hn::PromoteTo(CodeLanes(), hn::BitCast(hn::Rebind<int8_t, CodeLanes>(), entries));
#endif
}

HWY_INLINE Codes minus(Codes codes, int bias) {
  return hn::Sub(codes, hn::Set(CodeLanes(), bias));
}

/// Writes `Count` values of scale x code - offset and moves `out` past them.
/// `codesAt(i)` gives the codes from the i-th on.
template <int Count, class CodesAt>
HWY_INLINE void emit(float*& out, float scale, float offset, const CodesAt& codesAt) {
  const FloatLanes floats;
#pragma GCC unroll 4
  for (int i = 0; i < Count; i += static_cast<int>(hn::Lanes(floats))) {
    const auto scaled = hn::Mul(hn::Set(floats, scale), hn::ConvertTo(floats, codesAt(i)));
    hn::StoreU(hn::Sub(scaled, hn::Set(floats, offset)), floats, out + i);
  }
  out += Count;
}

}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
