#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/analysis/kernels.cpp"
#include "model/analysis/kernels.h"

#include <hwy/foreach_target.h>

#include <algorithm>
#include <cmath>

#include "model/analysis/double_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

/// Measures from a pivot among the values, so that a mean far from zero cancels before anything is squared.
/// A value that is not finite counts as the pivot, which changes neither the sums nor the range.
template <bool AllFinite, class Real>
Moments momentsAround(double pivotValue, std::span<const Real> values) {
  const DoubleLanes d;
  const auto pivot = hn::Set(d, pivotValue);
  auto low = pivot;
  auto high = pivot;
  auto sum = hn::Zero(d);
  auto squares = hn::Zero(d);
  size_t zeros = 0;
  size_t nan = 0;
  size_t finite = AllFinite ? values.size() : 0;
  for (size_t i = 0; i < values.size(); i += hn::Lanes(d)) {
    auto value = loadDoubles(values.data() + i);
    zeros += hn::CountTrue(d, hn::Eq(value, hn::Zero(d)));
    if constexpr (!AllFinite) {
      nan += hn::CountTrue(d, hn::IsNaN(value));
      finite += hn::CountTrue(d, hn::IsFinite(value));
      value = hn::IfThenElse(hn::IsFinite(value), value, pivot);
    }
    low = hn::Min(low, value);
    high = hn::Max(high, value);
    const auto distance = hn::Sub(value, pivot);
    sum = hn::Add(sum, distance);
    squares = hn::MulAdd(distance, distance, squares);
  }
  Moments moments{.finite = static_cast<int64_t>(finite),
                  .nan = static_cast<int64_t>(nan),
                  .infinite = static_cast<int64_t>(values.size() - finite - nan),
                  .zeros = static_cast<int64_t>(zeros)};
  if (finite == 0) return moments;
  const long double total = hn::GetLane(hn::SumOfLanes(d, sum));
  moments.min = hn::GetLane(hn::MinOfLanes(d, low));
  moments.max = hn::GetLane(hn::MaxOfLanes(d, high));
  moments.mean = pivotValue + total / finite;
  moments.spread = std::max(hn::GetLane(hn::SumOfLanes(d, squares)) - total * total / finite, 0.0L);
  return moments;
}

template <class Real>
Moments anyMoments(std::span<const Real> values) {
  const auto body = values.first(values.size() - values.size() % hn::Lanes(DoubleLanes()));
  const auto pivot = std::ranges::find_if(body, [](Real value) { return std::isfinite(value); });
  const double pivotValue = pivot == body.end() ? 0 : *pivot;
  Moments moments = momentsAround<true>(pivotValue, body);
  if (!std::isfinite(moments.mean)) moments = momentsAround<false>(pivotValue, body);
  for (const Real value : values.subspan(body.size())) moments.add(value);
  return moments;
}

template <class Real>
void anySlots(std::span<const Real> values, const BinRuler& ruler, int32_t* slots) {
  const DoubleLanes d;
  const hn::Rebind<int32_t, DoubleLanes> whole;
  const auto start = hn::Set(d, ruler.start);
  const auto binsPerUnit = hn::Set(d, ruler.binsPerUnit);
  const auto half = hn::Set(d, 0.5);
  const auto last = hn::Set(d, ruler.bins + 0.5);
  const auto sureWithin = hn::Set(d, 0.5 - ruler.doubt);
  const auto firstBin = hn::Set(d, BinRuler::kFirstBin);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= values.size(); i += hn::Lanes(d)) {
    const auto exact = hn::Mul(hn::Sub(loadDoubles(values.data() + i), start), binsPerUnit);
    const auto position = hn::Min(hn::Max(exact, hn::Neg(half)), last);
    const auto bin = hn::Floor(position);
    const auto clearOfEdges = hn::Lt(hn::Abs(hn::Sub(hn::Sub(position, bin), half)), sureWithin);
    const auto sure = hn::AndNot(hn::IsNaN(exact), clearOfEdges);
    hn::StoreU(hn::DemoteTo(whole, hn::IfThenElseZero(sure, hn::Add(bin, firstBin))), whole, slots + i);
  }
  std::fill(slots + i, slots + values.size(), BinRuler::kUnsure);
}

Moments floatMoments(std::span<const float> values) {
  return anyMoments(values);
}

Moments doubleMoments(std::span<const double> values) {
  return anyMoments(values);
}

void floatSlots(std::span<const float> values, const BinRuler& ruler, int32_t* slots) {
  anySlots(values, ruler, slots);
}

void doubleSlots(std::span<const double> values, const BinRuler& ruler, int32_t* slots) {
  anySlots(values, ruler, slots);
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(floatMoments);
HWY_EXPORT(doubleMoments);
HWY_EXPORT(floatSlots);
HWY_EXPORT(doubleSlots);

Moments momentsOf(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(floatMoments)(values);
}

Moments momentsOf(std::span<const double> values) {
  return HWY_DYNAMIC_DISPATCH(doubleMoments)(values);
}

void findSlots(std::span<const float> values, const BinRuler& ruler, int32_t* slots) {
  HWY_DYNAMIC_DISPATCH(floatSlots)(values, ruler, slots);
}

void findSlots(std::span<const double> values, const BinRuler& ruler, int32_t* slots) {
  HWY_DYNAMIC_DISPATCH(doubleSlots)(values, ruler, slots);
}

}  // namespace loupe
#endif
