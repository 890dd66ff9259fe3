#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/analysis/moments_kernel.cpp"
#include "model/analysis/moments.h"

#include <hwy/foreach_target.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/analysis/double_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

/// Values are taken this many at a time: two of the widest vectors, so that sums do not wait for each other.
constexpr size_t kStep = 32;

/// The extremes and the zeros, in the values' own type. Only right if they are all finite.
template <class Real>
void measureRange(std::span<const Real> values, Moments& moments) {
  const hn::CappedTag<Real, kStep / 2> d;

  auto low = hn::Set(d, values.front());
  auto high = low;
  size_t zeros = 0;
  for (size_t i = 0; i < values.size(); i += 2 * hn::Lanes(d)) {
    const auto first = hn::LoadU(d, &values[i]);
    const auto second = hn::LoadU(d, &values[i + hn::Lanes(d)]);
    low = hn::Min(low, hn::Min(first, second));
    high = hn::Max(high, hn::Max(first, second));
    zeros += hn::CountTrue(d, hn::Eq(first, hn::Zero(d))) + hn::CountTrue(d, hn::Eq(second, hn::Zero(d)));
  }
  moments.min = hn::GetLane(hn::MinOfLanes(d, low));
  moments.max = hn::GetLane(hn::MaxOfLanes(d, high));
  moments.zeros = static_cast<int64_t>(zeros);
}

/// Measures from a pivot within the range, so that a mean far from zero cancels before anything is squared.
template <class Real>
HWY_INLINE void measureSpread(std::span<const Real> values, double pivotValue, Moments& moments) {
  const DoubleLanes d;
  const auto pivot = hn::Set(d, pivotValue);
  auto sum = hn::Zero(d);
  auto squares = hn::Zero(d);
  auto cubes = hn::Zero(d);
  auto otherCubes = hn::Zero(d);
  auto fourths = hn::Zero(d);
  auto otherFourths = hn::Zero(d);
  for (size_t i = 0; i < values.size(); i += 2 * hn::Lanes(d)) {
    const auto first = hn::Sub(loadDoubles(&values[i]), pivot);
    const auto second = hn::Sub(loadDoubles(&values[i + hn::Lanes(d)]), pivot);
    sum = hn::Add(sum, hn::Add(first, second));
    const auto firstSquare = hn::Mul(first, first);
    const auto secondSquare = hn::Mul(second, second);
    squares = hn::Add(squares, hn::Add(firstSquare, secondSquare));
    cubes = hn::MulAdd(firstSquare, first, cubes);
    otherCubes = hn::MulAdd(secondSquare, second, otherCubes);
    fourths = hn::MulAdd(firstSquare, firstSquare, fourths);
    otherFourths = hn::MulAdd(secondSquare, secondSquare, otherFourths);
  }
  const double total = sumOf(sum);
  moments.sum = Wide(pivotValue) * values.size() + total;
  const double mean = total / values.size();
  const double second = sumOf(squares);
  const double third = sumOf(hn::Add(cubes, otherCubes));
  moments.spread = std::max(second - total * mean, 0.0);
  moments.cubes = third - mean * (3 * second - 2 * mean * total);
  moments.fourths =
      sumOf(hn::Add(fourths, otherFourths)) - mean * (4 * third - mean * (6 * second - 3 * mean * total));
}

/// The sum is not finite if a value is not.
template <class Real>
Moments momentsIfFinite(std::span<const Real> values) {
  const auto body = values.first(values.size() - values.size() % kStep);
  Moments moments{.finite = std::ssize(body)};
  if (!body.empty()) {
    measureRange(body, moments);
    // Zero, as a constant, saves the subtraction.
    const bool spansZero = moments.min <= 0 && moments.max >= 0;
    if (spansZero) measureSpread(body, 0, moments);
    if (!spansZero) measureSpread(body, body.front(), moments);
  }
  for (const Real value : values.subspan(body.size())) moments.add(value);
  return moments;
}

template <class Real>
Moments anyMoments(std::span<const Real> values) {
  if (const Moments moments = momentsIfFinite(values); moments.sum.isFinite()) return moments;
  std::vector<Real> finite(values.size());
  size_t kept = 0;
  int64_t nan = 0;
  for (const Real value : values) {
    finite[kept] = value;
    kept += std::isfinite(value) ? 1 : 0;
    nan += std::isnan(value) ? 1 : 0;
  }
  Moments moments = momentsIfFinite(std::span<const Real>(finite).first(kept));
  moments.nan = nan;
  moments.infinite = static_cast<int64_t>(values.size() - kept) - nan;
  return moments;
}

Moments floatMoments(std::span<const float> values) {
  return anyMoments(values);
}

Moments doubleMoments(std::span<const double> values) {
  return anyMoments(values);
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(floatMoments);
HWY_EXPORT(doubleMoments);

Moments momentsOf(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(floatMoments)(values);
}

Moments momentsOf(std::span<const double> values) {
  return HWY_DYNAMIC_DISPATCH(doubleMoments)(values);
}

}  // namespace loupe
#endif
