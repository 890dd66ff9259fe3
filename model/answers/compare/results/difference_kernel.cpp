#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/answers/compare/results/difference_kernel.cpp"
#include "model/answers/compare/results/difference.h"

#include <hwy/foreach_target.h>

#include "model/answers/analysis/double_lanes-inl.h"
#include "model/base/io/byte_reader.h"
#include "model/base/io/system.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

using Doubles = hn::Vec<DoubleLanes>;

/// Takes `count` pairs, which `feed(add)` hands over two vectors at a time, so that sums do not wait for each
/// other.
template <class Feed>
HWY_INLINE Difference sumUp(size_t count, const Feed& feed) {
  const DoubleLanes d;
  const hn::RebindToSigned<DoubleLanes> whole;
  auto largest = hn::Zero(d);
  auto sum = hn::Zero(d);
  auto unequal = hn::Zero(whole);
  std::array<Doubles, 2> squares{hn::Zero(d), hn::Zero(d)};
  std::array<Doubles, 2> referenceSquares = squares;
  std::array<Doubles, 2> otherSquares = squares;
  const auto gapOf = [&](size_t turn, Doubles x, Doubles y) HWY_ATTR {
    const auto gap = hn::Sub(y, x);
    unequal = hn::Sub(unequal, hn::BitCast(whole, hn::VecFromMask(d, hn::Ne(x, y))));
    squares[turn] = hn::MulAdd(gap, gap, squares[turn]);
    referenceSquares[turn] = hn::MulAdd(x, x, referenceSquares[turn]);
    otherSquares[turn] = hn::MulAdd(y, y, otherSquares[turn]);
    return gap;
  };
  feed([&](Doubles x, Doubles y, Doubles nextX, Doubles nextY) HWY_ATTR {
    const auto gap = gapOf(0, x, y);
    const auto nextGap = gapOf(1, nextX, nextY);
    largest = hn::Max(largest, hn::Max(hn::Abs(gap), hn::Abs(nextGap)));
    sum = hn::Add(sum, hn::Add(gap, nextGap));
  });
  return {static_cast<int64_t>(count),
          hn::GetLane(hn::SumOfLanes(whole, unequal)),
          0,
          hn::GetLane(hn::MaxOfLanes(d, largest)),
          sumOf(sum),
          sumOf(hn::Add(squares[0], squares[1])),
          sumOf(hn::Add(referenceSquares[0], referenceSquares[1])),
          sumOf(hn::Add(otherSquares[0], otherSquares[1]))};
}

/// Zeros on both sides add nothing, so they pad a last value.
HWY_INLINE Doubles alone(double value) {
  return hn::IfThenElseZero(hn::FirstN(DoubleLanes(), 1), hn::Set(DoubleLanes(), value));
}

template <class Real>
HWY_FLATTEN Difference anySums(std::span<const Real> a, std::span<const Real> b) {
  return sumUp(a.size(), [&](const auto& add) HWY_ATTR {
    const size_t lanes = hn::Lanes(DoubleLanes());
    size_t i = 0;
    for (; i + 2 * lanes <= a.size(); i += 2 * lanes)
      add(loadDoubles(&a[i]), loadDoubles(&b[i]), loadDoubles(&a[i + lanes]), loadDoubles(&b[i + lanes]));
    for (; i < a.size(); ++i) add(alone(a[i]), alone(b[i]), alone(0), alone(0));
  });
}

HWY_FLATTEN Difference brainFloatSums(Bytes a, Bytes b) {
  return sumUp(a.size() / 2, [&](const auto& add) HWY_ATTR {
    const size_t stepBytes = sizeof(uint32_t) * hn::Lanes(WordLanes());
    size_t i = 0;
    for (; i + stepBytes <= a.size(); i += stepBytes) {
      fetchAhead<1>(&a[i]);
      fetchAhead<1>(&b[i]);
      const auto x = loadBrainFloatPairs(&a[i]);
      const auto y = loadBrainFloatPairs(&b[i]);
      add(lowerBrainFloats(x), lowerBrainFloats(y), upperBrainFloats(x), upperBrainFloats(y));
    }
    const auto one = [](const uint8_t* bytes) HWY_ATTR {
      return alone(std::bit_cast<float>(uint32_t{loadNumber<uint16_t>(bytes)} << 16));
    };
    for (; i < a.size(); i += 2) add(one(&a[i]), one(&b[i]), alone(0), alone(0));
  });
}

Difference floatSums(std::span<const float> a, std::span<const float> b) {
  return anySums(a, b);
}

Difference doubleSums(std::span<const double> a, std::span<const double> b) {
  return anySums(a, b);
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(floatSums);
HWY_EXPORT(doubleSums);
HWY_EXPORT(brainFloatSums);

Difference sumBrainFloatDifferences(Bytes a, Bytes b) {
  return HWY_DYNAMIC_DISPATCH(brainFloatSums)(a, b);
}

Difference sumDifferences(std::span<const float> a, std::span<const float> b) {
  return HWY_DYNAMIC_DISPATCH(floatSums)(a, b);
}

Difference sumDifferences(std::span<const double> a, std::span<const double> b) {
  return HWY_DYNAMIC_DISPATCH(doubleSums)(a, b);
}

}  // namespace loupe
#endif
