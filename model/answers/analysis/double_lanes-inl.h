// Vectors of doubles, in which all sums are taken. Included once for each Highway target.
#if defined(LOUPE_DOUBLE_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOUPE_DOUBLE_LANES_INL_H
#undef LOUPE_DOUBLE_LANES_INL_H
#else
#define LOUPE_DOUBLE_LANES_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using DoubleLanes = hn::CappedTag<double, 8>;

HWY_INLINE hn::Vec<DoubleLanes> loadDoubles(const double* values) {
  return hn::LoadU(DoubleLanes(), values);
}

HWY_INLINE hn::Vec<DoubleLanes> loadDoubles(const float* values) {
  return hn::PromoteTo(DoubleLanes(), hn::LoadU(hn::Rebind<float, DoubleLanes>(), values));
}

/// A BF16 is the upper half of a float, so a word holds two: one in place, and one a shift away.
using WordLanes = hn::Rebind<uint32_t, DoubleLanes>;

HWY_INLINE hn::Vec<WordLanes> loadBrainFloatPairs(const void* values) {
  return hn::LoadU(WordLanes(), static_cast<const uint32_t*>(values));
}

HWY_INLINE hn::Vec<DoubleLanes> upperBrainFloats(hn::Vec<WordLanes> words) {
  const auto bits = hn::And(words, hn::Set(WordLanes(), 0xFFFF0000));
  return hn::PromoteTo(DoubleLanes(), hn::BitCast(hn::Rebind<float, DoubleLanes>(), bits));
}

HWY_INLINE hn::Vec<DoubleLanes> lowerBrainFloats(hn::Vec<WordLanes> words) {
  return hn::PromoteTo(DoubleLanes(),
                       hn::BitCast(hn::Rebind<float, DoubleLanes>(), hn::ShiftLeft<16>(words)));
}

HWY_INLINE double sumOf(hn::Vec<DoubleLanes> lanes) {
  return hn::GetLane(hn::SumOfLanes(DoubleLanes(), lanes));
}

}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
