#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/answers/mix/products_kernel.cpp"
#include "model/answers/mix/products.h"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Four sums at once, so that none waits for another.
template <class Real>
HWY_INLINE double dotProduct(const Real* left, const Real* right, size_t length) {
  const hn::CappedTag<Real, kProductUnit / 4> d;
  const size_t lanes = hn::Lanes(d);
  auto first = hn::Zero(d);
  auto second = first;
  auto third = first;
  auto fourth = first;
  const auto added = [&](auto sum, size_t at) HWY_ATTR {
    return hn::MulAdd(hn::LoadU(d, left + at), hn::LoadU(d, right + at), sum);
  };
  for (size_t at = 0; at < length; at += 4 * lanes) {
    first = added(first, at);
    second = added(second, at + lanes);
    third = added(third, at + 2 * lanes);
    fourth = added(fourth, at + 3 * lanes);
  }
  return hn::GetLane(hn::SumOfLanes(d, hn::Add(hn::Add(first, second), hn::Add(third, fourth))));
}

template <class Real>
void addAnyProducts(Real* vectors, size_t count, size_t length, double* sums) {
  const hn::CappedTag<Real, kProductUnit / 4> d;
  for (size_t row = 0; row < count; ++row) {
    Real* vector = vectors + row * length;
    for (size_t at = 0; row > 0 && at < length; at += hn::Lanes(d))
      hn::StoreU(hn::Sub(hn::LoadU(d, vector + at), hn::LoadU(d, vectors + at)), d, vector + at);
    for (size_t column = 0; column <= row; ++column)
      sums[row * count + column] += dotProduct(vector, vectors + column * length, length);
  }
}

void floatMixProducts(float* vectors, size_t count, size_t length, double* sums) {
  addAnyProducts(vectors, count, length, sums);
}

void doubleMixProducts(double* vectors, size_t count, size_t length, double* sums) {
  addAnyProducts(vectors, count, length, sums);
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(floatMixProducts);
HWY_EXPORT(doubleMixProducts);

void addMixProducts(float* vectors, size_t count, size_t length, double* sums) {
  HWY_DYNAMIC_DISPATCH(floatMixProducts)(vectors, count, length, sums);
}

void addMixProducts(double* vectors, size_t count, size_t length, double* sums) {
  HWY_DYNAMIC_DISPATCH(doubleMixProducts)(vectors, count, length, sums);
}

}  // namespace loupe
#endif
