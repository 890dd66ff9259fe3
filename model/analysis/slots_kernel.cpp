#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/analysis/slots_kernel.cpp"
#include "model/analysis/slots_kernel.h"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include "model/tensor/wide.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real, class Bits>
size_t anySlots(std::span<const Real> values, const BinRuler<Real>& ruler, Bits* found, Real* unsure) {
  const hn::ScalableTag<Real> d;
  const hn::RebindToSigned<decltype(d)> whole;
  const auto bitsOf = [&](Real position)
                          HWY_ATTR { return hn::BitCast(whole, hn::Set(d, ruler.origin + position)); };
  const auto scale = hn::Set(d, ruler.scale);
  const auto offset = hn::Set(d, ruler.offset);
  const auto origin = bitsOf(0);
  const auto lowest = bitsOf(slots::kBelow + Real{0.5});
  const auto highest = bitsOf(ruler.above + Real{0.5});
  const auto sureBits = hn::Set(whole, ruler.sureBits);
  const int fractionBits = ruler.fractionBits;
  size_t doubts = 0;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= values.size(); i += hn::Lanes(d)) {
    const auto value = hn::LoadU(d, &values[i]);
    // As integers, negative numbers and NaN are out of range too.
    const auto measured = hn::BitCast(whole, hn::MulAdd(value, scale, offset));
    const auto position = hn::Sub(hn::Min(hn::Max(measured, lowest), highest), origin);
    auto slot = hn::ShiftRightSame(position, fractionBits);
    const auto nearEdge = hn::Eq(hn::And(position, sureBits), hn::Zero(whole));
    if (HWY_UNLIKELY(!hn::AllFalse(whole, nearEdge))) {
      const auto isZero = hn::Eq(value, hn::Zero(d));
      doubts += hn::CompressStore(value, hn::AndNot(isZero, hn::RebindMask(d, nearEdge)), d, unsure + doubts);
      slot = hn::IfThenElse(hn::RebindMask(whole, isZero), hn::Set(whole, ruler.slotOfZero),
                            hn::IfThenZeroElse(nearEdge, slot));
    }
    hn::StoreU(slot, whole, found + i);
  }
  for (; i < values.size(); ++i) {
    found[i] = slots::kUnsure;
    unsure[doubts++] = values[i];
  }
  return doubts;
}

size_t floatSlots(std::span<const float> values, const BinRuler<float>& ruler, int32_t* found,
                  float* unsure) {
  return anySlots(values, ruler, found, unsure);
}

size_t doubleSlots(std::span<const double> values, const BinRuler<double>& ruler, int64_t* found,
                   double* unsure) {
  return anySlots(values, ruler, found, unsure);
}

void pairedSlots(std::span<int32_t, kSlotBatch> found, int32_t slotCount) {
  const hn::ScalableTag<int32_t> d;
  for (size_t i = 0; i < kSlotBatch / 2; i += hn::Lanes(d)) {
    const auto first = hn::Mul(hn::LoadU(d, &found[i]), hn::Set(d, slotCount));
    hn::StoreU(hn::Add(first, hn::LoadU(d, &found[i + kSlotBatch / 2])), d, &found[i]);
  }
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(floatSlots);
HWY_EXPORT(doubleSlots);
HWY_EXPORT(pairedSlots);

template <class Real>
BinRuler<Real>::BinRuler(double low, double high, int bins, int exactSlotOfZero)
    : origin(std::bit_ceil<unsigned>(slots::countFor(bins))),
      above(slots::countFor(bins) - 1),
      slotOfZero(exactSlotOfZero) {
  using Limits = std::numeric_limits<Real>;
  fractionBits = Limits::digits - 1 - std::ilogb(origin);
  const Wide exactScale = bins / (Wide(high) - low);
  const auto binsPerUnit = static_cast<double>(exactScale);
  if (binsPerUnit < Limits::min() || binsPerUnit > Limits::max()) return;
  // Five numbers are rounded: the edge, the scale, the product, the offset and the sum. This bounds the
  // error, in units of the fraction's last bit.
  const double reach = std::max<double>({std::abs(low), std::abs(high), Limits::min()}) * binsPerUnit;
  const double error = 2 + 2.5 * reach / origin;
  if (error >= std::ldexp(1, fractionBits - 3)) return;
  const auto margin = static_cast<Bits>(std::bit_ceil(static_cast<uint64_t>(error) + 1));
  doubt = std::ldexp(2 * margin, -fractionBits);
  scale = static_cast<Real>(binsPerUnit);
  // Moving everything up by the margin puts both sides of an edge among the lowest fractions.
  offset =
      static_cast<Real>(static_cast<double>(Wide(origin + slots::kFirstBin) - low * exactScale + doubt / 2));
  sureBits = (Bits{1} << fractionBits) - 2 * margin;
}

template struct BinRuler<float>;
template struct BinRuler<double>;

size_t findSlots(std::span<const float> values, const BinRuler<float>& ruler, int32_t* found, float* unsure) {
  return HWY_DYNAMIC_DISPATCH(floatSlots)(values, ruler, found, unsure);
}

size_t findSlots(std::span<const double> values, const BinRuler<double>& ruler, int64_t* found,
                 double* unsure) {
  return HWY_DYNAMIC_DISPATCH(doubleSlots)(values, ruler, found, unsure);
}

void pairSlots(std::span<int32_t, kSlotBatch> found, int32_t slotCount) {
  HWY_DYNAMIC_DISPATCH(pairedSlots)(found, slotCount);
}

}  // namespace loupe
#endif
