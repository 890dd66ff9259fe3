#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/answers/analysis/moments_kernel.cpp"
#include "model/answers/analysis/moments.h"

#include <hwy/foreach_target.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "model/answers/analysis/double_lanes-inl.h"
#include "model/base/io/system.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

/// Values are taken this many at a time: two of the widest vectors, so that sums do not wait for each other.
constexpr size_t kStep = 32;

template <class Stored>
using RealOf = std::conditional_t<std::same_as<Stored, Unaligned<double>>, double, float>;

/// Finds the range and the zeros of finite values from their bits, of which a vector holds twice as many as
/// floats.
void findExtremes(std::span<const BrainFloat> values, Moments& moments) {
  // No lane's count of zeros may overflow.
  constexpr size_t kLongestRun = 1 << 14;
  const hn::CappedTag<int16_t, kStep> d;
  const auto* patterns = reinterpret_cast<const int16_t*>(values.data());
  auto highest = hn::Set(d, INT16_MIN);
  auto lowest = hn::Set(d, INT16_MAX);
  auto highestNegated = highest;
  for (size_t first = 0; first < values.size(); first += kLongestRun) {
    auto zeros = hn::Zero(d);
    for (size_t i = first; i < std::min(first + kLongestRun, values.size()); i += hn::Lanes(d)) {
      const auto bits = hn::LoadU(d, patterns + i);
      highest = hn::Max(highest, bits);
      lowest = hn::Min(lowest, bits);
      highestNegated = hn::Max(highestNegated, hn::Xor(bits, hn::Set(d, INT16_MIN)));
      // Doubling drops the sign, and a true lane is -1.
      zeros = hn::Sub(zeros, hn::VecFromMask(d, hn::Eq(hn::Add(bits, bits), hn::Zero(d))));
    }
    std::array<int16_t, kStep> counts{};
    hn::StoreU(zeros, d, counts.data());
    moments.zeros += std::reduce(counts.begin(), counts.end(), 0);
  }
  // These hold the largest positive value, the largest negative one, and if all have one sign the smallest.
  for (const auto candidates : {highest, hn::Xor(highestNegated, hn::Set(d, INT16_MIN)), lowest}) {
    std::array<int16_t, kStep> lanes{};
    hn::StoreU(candidates, d, lanes.data());
    for (const int16_t bits : std::span(lanes).first(hn::Lanes(d))) {
      const float value = BrainFloat{static_cast<uint16_t>(bits)};
      if (value < static_cast<double>(moments.min)) moments.min = value;
      if (value > static_cast<double>(moments.max)) moments.max = value;
    }
  }
}

/// The values that fill two vectors of doubles, in any order.
struct Widened {
  hn::Vec<DoubleLanes> first;
  hn::Vec<DoubleLanes> second;
};

template <class Real>
HWY_INLINE Widened loadWidened(const Unaligned<Real>* values) {
  return {loadDoubles(values->forUnalignedLoad()),
          loadDoubles(values[hn::Lanes(DoubleLanes())].forUnalignedLoad())};
}

HWY_INLINE Widened loadWidened(const BrainFloat* values) {
  const auto words = loadBrainFloatPairs(values);
  return {lowerBrainFloats(words), upperBrainFloats(words)};
}

/// Measures from a pivot within the range, so that a mean far from zero cancels before anything is squared.
/// The extremes and the zeros are found in the values' own type, while the sums wait for each other.
template <class Stored>
HWY_INLINE void measureFrom(double pivotValue, std::span<const Stored> values, Moments& moments) {
  constexpr bool kIsBrainFloat = std::same_as<Stored, BrainFloat>;
  const hn::CappedTag<RealOf<Stored>, kStep / 2> stored;
  const hn::RebindToSigned<decltype(stored)> whole;
  auto low = hn::Set(stored, RealOf<Stored>{values.front()});
  auto high = low;
  auto zeros = hn::Zero(whole);
  const DoubleLanes d;
  const auto pivot = hn::Set(d, pivotValue);
  auto sum = hn::Zero(d);
  auto squares = hn::Zero(d);
  auto cubes = hn::Zero(d);
  auto otherCubes = hn::Zero(d);
  auto fourths = hn::Zero(d);
  auto otherFourths = hn::Zero(d);
  for (size_t i = 0; i < values.size(); i += 2 * hn::Lanes(d)) {
    fetchAhead<1>(&values[i]);
    if constexpr (!kIsBrainFloat) {
      for (size_t lane = 0; lane < 2 * hn::Lanes(d); lane += hn::Lanes(stored)) {
        const auto value = hn::LoadU(stored, values[i + lane].forUnalignedLoad());
        low = hn::Min(low, value);
        high = hn::Max(high, value);
        // A true lane is -1.
        zeros = hn::Sub(zeros, hn::BitCast(whole, hn::VecFromMask(stored, hn::Eq(value, hn::Zero(stored)))));
      }
    }
    const Widened widened = loadWidened(&values[i]);
    const auto first = hn::Sub(widened.first, pivot);
    const auto second = hn::Sub(widened.second, pivot);
    sum = hn::Add(sum, hn::Add(first, second));
    const auto firstSquare = hn::Mul(first, first);
    const auto secondSquare = hn::Mul(second, second);
    squares = hn::Add(squares, hn::Add(firstSquare, secondSquare));
    cubes = hn::MulAdd(firstSquare, first, cubes);
    otherCubes = hn::MulAdd(secondSquare, second, otherCubes);
    fourths = hn::MulAdd(firstSquare, firstSquare, fourths);
    otherFourths = hn::MulAdd(secondSquare, secondSquare, otherFourths);
  }
  if constexpr (kIsBrainFloat) {
    findExtremes(values, moments);
  } else {
    moments.min = hn::GetLane(hn::MinOfLanes(stored, low));
    moments.max = hn::GetLane(hn::MaxOfLanes(stored, high));
    moments.zeros = hn::GetLane(hn::SumOfLanes(whole, zeros));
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
template <class Stored>
Moments momentsIfFinite(std::span<const Stored> values) {
  const auto body = values.first(values.size() - values.size() % kStep);
  Moments moments{.finite = std::ssize(body)};
  if (!body.empty()) {
    // Zero, as a constant, saves the subtraction. The first few values nearly always show that it will do.
    const auto [low, high] = std::ranges::minmax(body.first(kStep), std::less<RealOf<Stored>>());
    if (low <= 0 && high >= 0)
      measureFrom(0, body, moments);
    else
      measureFrom(body.front(), body, moments);
  }
  for (const RealOf<Stored> value : values.subspan(body.size())) moments.add(value);
  return moments;
}

template <class Stored>
Moments anyMoments(std::span<const Stored> values) {
  using Real = RealOf<Stored>;
  if (const Moments moments = momentsIfFinite(values); moments.sum.isFinite()) return moments;
  std::vector<Unaligned<Real>> finite(values.size());
  size_t kept = 0;
  int64_t nan = 0;
  for (const Real value : values) {
    finite[kept] = std::bit_cast<Unaligned<Real>>(value);
    kept += std::isfinite(value) ? 1 : 0;
    nan += std::isnan(value) ? 1 : 0;
  }
  Moments moments = momentsIfFinite(std::span<const Unaligned<Real>>(finite).first(kept));
  moments.nan = nan;
  moments.infinite = static_cast<int64_t>(values.size() - kept) - nan;
  return moments;
}

Moments brainFloatMoments(std::span<const BrainFloat> values) {
  return anyMoments(values);
}

Moments floatMoments(std::span<const Unaligned<float>> values) {
  return anyMoments(values);
}

Moments doubleMoments(std::span<const Unaligned<double>> values) {
  return anyMoments(values);
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(floatMoments);
HWY_EXPORT(doubleMoments);
HWY_EXPORT(brainFloatMoments);

Moments momentsOf(std::span<const BrainFloat> values) {
  return HWY_DYNAMIC_DISPATCH(brainFloatMoments)(values);
}

Moments momentsOf(std::span<const Unaligned<float>> values) {
  return HWY_DYNAMIC_DISPATCH(floatMoments)(values);
}

Moments momentsOf(std::span<const Unaligned<double>> values) {
  return HWY_DYNAMIC_DISPATCH(doubleMoments)(values);
}

}  // namespace loupe
#endif
