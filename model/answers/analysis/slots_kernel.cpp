#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/answers/analysis/slots_kernel.cpp"
#include "model/answers/analysis/slots_kernel.h"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "model/base/io/byte_reader.h"
#include "model/base/io/system.h"
#include "model/base/tensor/wide.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Finds the slots of one vector after another, and keeps a copy of each unsure value.
template <class Real>
class SlotFinder {
public:
  using RealLanes = hn::CappedTag<Real, 16>;
  using WholeLanes = hn::RebindToSigned<RealLanes>;

  SlotFinder(const BinRuler<Real>& ruler, Real* unsure) : ruler_(ruler), unsure_(unsure) {}

  HWY_INLINE hn::Vec<WholeLanes> slotsAt(const Unaligned<Real>* values) {
    const RealLanes d;
    const WholeLanes whole;
    const auto bitsOf = [&](Real position)
                            HWY_ATTR { return hn::BitCast(whole, hn::Set(d, ruler_.origin + position)); };
    const auto value = hn::LoadU(d, values->forUnalignedLoad());
    // As integers, negative numbers and NaN are out of range too.
    const auto measured =
        hn::BitCast(whole, hn::MulAdd(value, hn::Set(d, ruler_.scale), hn::Set(d, ruler_.offset)));
    const auto inRange =
        hn::Min(hn::Max(measured, bitsOf(slots::kBelow + Real{0.5})), bitsOf(ruler_.above + Real{0.5}));
    const auto position = hn::Sub(inRange, bitsOf(0));
    const auto slot = hn::ShiftRightSame(position, ruler_.fractionBits);
    const auto nearEdge = hn::Eq(hn::And(position, hn::Set(whole, ruler_.sureBits)), hn::Zero(whole));
    if (HWY_LIKELY(hn::AllFalse(whole, nearEdge))) return slot;

    const auto isZero = hn::RebindMask(whole, hn::Eq(value, hn::Zero(d)));
    // CompressStore would copy a table of a kilobyte on each call.
    uint64_t lanes = 0;
    hn::StoreMaskBits(whole, hn::AndNot(isZero, nearEdge), reinterpret_cast<uint8_t*>(&lanes));
    for (; lanes != 0; lanes &= lanes - 1) doubt(values[std::countr_zero(lanes)]);
    return hn::IfThenElse(isZero, hn::Set(whole, ruler_.slotOfZero), hn::IfThenZeroElse(nearEdge, slot));
  }

  void doubt(Real value) { unsure_[doubts_++] = value; }
  size_t doubts() const { return doubts_; }

private:
  BinRuler<Real> ruler_;  ///< a copy, which no counter can alias
  Real* unsure_;
  size_t doubts_ = 0;
};

template <class Real>
size_t countSingly(std::span<const Unaligned<Real>> values, const BinRuler<Real>& ruler, int64_t* counts,
                   Real* unsure) {
  SlotFinder finder(ruler, unsure);
  const typename SlotFinder<Real>::WholeLanes whole;
  alignas(64) std::array<typename BinRuler<Real>::Bits, kSlotBatch> found;
  size_t i = 0;
  for (; i + hn::Lanes(whole) <= values.size(); i += hn::Lanes(whole))
    hn::Store(finder.slotsAt(&values[i]), whole, &found[i]);
  for (const auto slot : std::span(found).first(i)) ++counts[slot];
  for (const Real value : values.subspan(i)) finder.doubt(value);
  return finder.doubts();
}

size_t countFloats(std::span<const Unaligned<float>> values, const BinRuler<float>& ruler, int64_t* counts,
                   float* unsure) {
  return countSingly(values, ruler, counts, unsure);
}

size_t countDoubles(std::span<const Unaligned<double>> values, const BinRuler<double>& ruler, int64_t* counts,
                    double* unsure) {
  return countSingly(values, ruler, counts, unsure);
}

/// The vector units find the next slots while the increments wait for memory.
size_t countFloatPairs(std::span<const Unaligned<float>, kSlotBatch> values, const BinRuler<float>& ruler,
                       uint32_t* pairs, float* unsure) {
  SlotFinder finder(ruler, unsure);
  const SlotFinder<float>::WholeLanes whole;
  const auto slotCount = hn::Set(whole, ruler.above + 1);
  alignas(64) std::array<int32_t, kSlotBatch / 2> found;
  constexpr size_t kStep = 16;  // the widest vector
  constexpr size_t kLag = 64;   // long enough that no increment waits for its slot to be stored
  const auto find = [&](size_t i) HWY_ATTR {
    fetchAhead<2 * sizeof(slotCount)>(&values[2 * i]);
    const auto first = hn::Mul(finder.slotsAt(&values[2 * i]), slotCount);
    hn::Store(hn::Add(first, finder.slotsAt(&values[2 * i + hn::Lanes(whole)])), whole, &found[i]);
  };
  for (size_t i = 0; i < found.size() + kLag; i += kStep) {
    if (i < found.size())
      for (size_t lane = 0; lane < kStep; lane += hn::Lanes(whole)) find(i + lane);
    if (i < kLag) continue;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kStep; lane += 2) {
      // One load serves two counters, since their own loads and stores are what the loop waits for.
      const auto both = loadNumber<uint64_t>(reinterpret_cast<const uint8_t*>(&found[i - kLag + lane]));
      ++pairs[static_cast<uint32_t>(both)];
      ++pairs[both >> 32];
    }
  }
  return finder.doubts();
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(countFloats);
HWY_EXPORT(countDoubles);
HWY_EXPORT(countFloatPairs);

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

size_t countSlots(std::span<const Unaligned<float>> values, const BinRuler<float>& ruler, int64_t* counts,
                  float* unsure) {
  return HWY_DYNAMIC_DISPATCH(countFloats)(values, ruler, counts, unsure);
}

size_t countSlots(std::span<const Unaligned<double>> values, const BinRuler<double>& ruler, int64_t* counts,
                  double* unsure) {
  return HWY_DYNAMIC_DISPATCH(countDoubles)(values, ruler, counts, unsure);
}

size_t countSlotPairs(std::span<const Unaligned<float>, kSlotBatch> values, const BinRuler<float>& ruler,
                      uint32_t* pairs, float* unsure) {
  return HWY_DYNAMIC_DISPATCH(countFloatPairs)(values, ruler, pairs, unsure);
}

}  // namespace loupe
#endif
