#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/answers/series/step_sums_kernel.cpp"
#include "model/answers/series/step_sums.h"

#include <hwy/foreach_target.h>
#include <algorithm>
#include <cmath>

#include "model/answers/analysis/double_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

HWY_FLATTEN TileSums tileSums(std::span<const float> before, std::span<const float> now) {
  const DoubleLanes d;
  const size_t lanes = hn::Lanes(d);
  // Two of each, so that no sum waits for the one before.
  auto squares = hn::Zero(d);
  auto moreSquares = hn::Zero(d);
  auto gaps = hn::Zero(d);
  auto moreGaps = hn::Zero(d);
  auto largest = hn::Zero(d);
  size_t i = 0;
  for (; i + 2 * lanes <= now.size(); i += 2 * lanes) {
    const auto x = loadDoubles(&now[i]);
    const auto y = loadDoubles(&now[i + lanes]);
    const auto gapOfX = hn::Sub(x, loadDoubles(&before[i]));
    const auto gapOfY = hn::Sub(y, loadDoubles(&before[i + lanes]));
    squares = hn::MulAdd(x, x, squares);
    moreSquares = hn::MulAdd(y, y, moreSquares);
    gaps = hn::MulAdd(gapOfX, gapOfX, gaps);
    moreGaps = hn::MulAdd(gapOfY, gapOfY, moreGaps);
    largest = hn::Max(largest, hn::Max(hn::Abs(x), hn::Abs(y)));
  }
  TileSums sums{sumOf(hn::Add(squares, moreSquares)), hn::GetLane(hn::MaxOfLanes(d, largest)),
                sumOf(hn::Add(gaps, moreGaps))};
  for (; i < now.size(); ++i) {
    const double value = now[i];
    sums.squares += value * value;
    sums.largest = std::max(sums.largest, std::abs(value));
    sums.gapSquares += (value - before[i]) * (value - before[i]);
  }
  return sums;
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(tileSums);

TileSums sumTile(std::span<const float> before, std::span<const float> now) {
  return HWY_DYNAMIC_DISPATCH(tileSums)(before, now);
}

}  // namespace loupe
#endif
