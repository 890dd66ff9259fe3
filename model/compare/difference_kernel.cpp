#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/compare/difference_kernel.cpp"
#include "model/compare/difference_kernel.h"

#include <hwy/foreach_target.h>

#include <algorithm>

#include "model/analysis/double_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

template <class Real>
Difference anySums(std::span<const Real> a, std::span<const Real> b) {
  const DoubleLanes d;
  auto largest = hn::Zero(d);
  auto sum = hn::Zero(d);
  auto squares = hn::Zero(d);
  auto squaresOfA = hn::Zero(d);
  auto squaresOfB = hn::Zero(d);
  int64_t unequal = 0;
  const auto add = [&](const Real* fromA, const Real* fromB) HWY_ATTR {
    const auto x = loadDoubles(fromA);
    const auto y = loadDoubles(fromB);
    const auto gap = hn::Sub(y, x);
    unequal += hn::CountTrue(d, hn::Ne(x, y));
    largest = hn::Max(largest, hn::Abs(gap));
    sum = hn::Add(sum, gap);
    squares = hn::MulAdd(gap, gap, squares);
    squaresOfA = hn::MulAdd(x, x, squaresOfA);
    squaresOfB = hn::MulAdd(y, y, squaresOfB);
  };
  // Zeros on both sides add nothing, so they pad the last vector.
  std::array<Real, hn::MaxLanes(DoubleLanes())> restOfA{};
  std::array<Real, hn::MaxLanes(DoubleLanes())> restOfB{};
  const size_t whole = a.size() - a.size() % hn::Lanes(d);
  std::ranges::copy(a.subspan(whole), restOfA.begin());
  std::ranges::copy(b.subspan(whole), restOfB.begin());
  for (size_t i = 0; i <= whole; i += hn::Lanes(d))
    add(i < whole ? &a[i] : restOfA.data(), i < whole ? &b[i] : restOfB.data());

  const auto total = [&](hn::Vec<DoubleLanes> lanes)
                         HWY_ATTR { return hn::GetLane(hn::SumOfLanes(d, lanes)); };
  return {std::ssize(a),
          unequal,
          0,
          hn::GetLane(hn::MaxOfLanes(d, largest)),
          total(sum),
          total(squares),
          total(squaresOfA),
          total(squaresOfB)};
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

Difference sumDifferences(std::span<const float> a, std::span<const float> b) {
  return HWY_DYNAMIC_DISPATCH(floatSums)(a, b);
}

Difference sumDifferences(std::span<const double> a, std::span<const double> b) {
  return HWY_DYNAMIC_DISPATCH(doubleSums)(a, b);
}

}  // namespace loupe
#endif
