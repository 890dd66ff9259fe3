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

HWY_INLINE double sumOf(hn::Vec<DoubleLanes> lanes) {
  return hn::GetLane(hn::SumOfLanes(DoubleLanes(), lanes));
}

}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
