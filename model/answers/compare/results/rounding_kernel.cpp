#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/answers/compare/results/rounding_kernel.cpp"
#include "model/answers/compare/results/rounding.h"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using FloatLanes = hn::CappedTag<float, kOrderGroup>;
using Floats = hn::Vec<FloatLanes>;

struct LaneSums {
  Floats errors;
  Floats before;
  Floats after;
};

HWY_INLINE void addSquares(const float* source, const float* converted, LaneSums& sums) {
  const Floats x = hn::LoadU(FloatLanes(), source);
  const Floats y = hn::LoadU(FloatLanes(), converted);
  const Floats gap = hn::Sub(y, x);
  sums.errors = hn::MulAdd(gap, gap, sums.errors);
  sums.before = hn::MulAdd(x, x, sums.before);
  sums.after = hn::MulAdd(y, y, sums.after);
}

HWY_INLINE float totalOf(Floats first, Floats second) {
  return hn::GetLane(hn::SumOfLanes(FloatLanes(), hn::Add(first, second)));
}

void blockSums(std::span<const float> source, std::span<const float> converted, size_t blockValues,
               std::span<RoundingSurveyor::BlockSums> sums) {
  const size_t lanes = hn::Lanes(FloatLanes());
  const Floats zeros = hn::Zero(FloatLanes());
  for (size_t block = 0; block < sums.size(); ++block) {
    const size_t end = std::min(source.size(), (block + 1) * blockValues);
    // Vectors take turns, so that a sum does not wait for the one before it.
    LaneSums even{zeros, zeros, zeros};
    LaneSums odd{zeros, zeros, zeros};
    size_t i = block * blockValues;
    for (; i + 2 * lanes <= end; i += 2 * lanes) {
      addSquares(&source[i], &converted[i], even);
      addSquares(&source[i + lanes], &converted[i + lanes], odd);
    }
    RoundingSurveyor::BlockSums sum{totalOf(even.errors, odd.errors), totalOf(even.before, odd.before),
                                    totalOf(even.after, odd.after)};
    for (; i < end; ++i) {
      sum.error += (converted[i] - source[i]) * (converted[i] - source[i]);
      sum.source += source[i] * source[i];
      sum.converted += converted[i] * converted[i];
    }
    sums[block] = sum;
  }
}

bool reversalIn(const float* source, const float* converted) {
  const FloatLanes d;
  auto isReversed = hn::FirstN(d, 0);
  for (size_t start = 0; start < kOrderGroup; start += hn::Lanes(d)) {
    const auto before = hn::LoadU(d, source + start);
    const auto after = hn::LoadU(d, converted + start);
    for (size_t other = 0; other < kOrderGroup; ++other) {
      const auto wasBelow = hn::Lt(before, hn::Set(d, source[other]));
      const auto isAbove = hn::Gt(after, hn::Set(d, converted[other]));
      isReversed = hn::Or(isReversed, hn::And(wasBelow, isAbove));
    }
  }
  return !hn::AllFalse(d, isReversed);
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(blockSums);
HWY_EXPORT(reversalIn);

void sumBlocks(std::span<const float> source, std::span<const float> converted, size_t blockValues,
               std::span<RoundingSurveyor::BlockSums> sums) {
  HWY_DYNAMIC_DISPATCH(blockSums)(source, converted, blockValues, sums);
}

bool hasReversal(const float* source, const float* converted) {
  return HWY_DYNAMIC_DISPATCH(reversalIn)(source, converted);
}

}  // namespace loupe
#endif
