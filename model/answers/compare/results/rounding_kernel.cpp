#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/answers/compare/results/rounding_kernel.cpp"
#include "model/answers/compare/results/rounding.h"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void blockSums(std::span<const float> source, std::span<const float> converted, size_t blockValues,
               std::span<RoundingSurveyor::BlockSums> sums) {
  const hn::CappedTag<float, kOrderGroup> d;
  const size_t lanes = hn::Lanes(d);
  for (size_t block = 0; block < sums.size(); ++block) {
    const size_t end = std::min(source.size(), (block + 1) * blockValues);
    auto errors = hn::Zero(d);
    auto before = hn::Zero(d);
    auto after = hn::Zero(d);
    size_t i = block * blockValues;
    for (; i + lanes <= end; i += lanes) {
      const auto x = hn::LoadU(d, &source[i]);
      const auto y = hn::LoadU(d, &converted[i]);
      const auto gap = hn::Sub(y, x);
      errors = hn::MulAdd(gap, gap, errors);
      before = hn::MulAdd(x, x, before);
      after = hn::MulAdd(y, y, after);
    }
    RoundingSurveyor::BlockSums sum{hn::GetLane(hn::SumOfLanes(d, errors)),
                                    hn::GetLane(hn::SumOfLanes(d, before)),
                                    hn::GetLane(hn::SumOfLanes(d, after))};
    for (; i < end; ++i) {
      sum.error += (converted[i] - source[i]) * (converted[i] - source[i]);
      sum.source += source[i] * source[i];
      sum.converted += converted[i] * converted[i];
    }
    sums[block] = sum;
  }
}

bool reversalIn(const float* source, const float* converted) {
  const hn::CappedTag<float, kOrderGroup> d;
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
