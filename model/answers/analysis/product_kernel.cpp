#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/answers/analysis/product_kernel.cpp"
#include "model/answers/analysis/product.h"

#include <hwy/foreach_target.h>

#include <algorithm>

#include "model/answers/analysis/double_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

/// Four rows by two vectors, which stay in registers.
template <class Real, class Lanes>
HWY_INLINE void addTile(Lanes d, const Product<Real>& product, const Real* left, const Real* right,
                        Real* sums, int64_t depth) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  // NOLINTNEXTLINE(*-avoid-c-arrays): a template would drop a vector's attributes
  hn::Vec<Lanes> tile[Product<Real>::kRowUnit][2];
  for (auto& row : tile) row[0] = row[1] = hn::Zero(d);
  for (int64_t k = 0; k < depth; ++k, left += product.leftDepthStep, right += product.rightStep) {
    const auto first = hn::LoadU(d, right);
    const auto second = hn::LoadU(d, right + lanes);
#pragma GCC unroll 4
    for (int64_t row = 0; row < Product<Real>::kRowUnit; ++row) {
      const auto factor = hn::Set(d, left[row * product.leftRowStep]);
      tile[row][0] = hn::MulAdd(factor, first, tile[row][0]);
      tile[row][1] = hn::MulAdd(factor, second, tile[row][1]);
    }
  }
#pragma GCC unroll 4
  for (int64_t row = 0; row < Product<Real>::kRowUnit; ++row, sums += product.sumsStep) {
    hn::StoreU(hn::Add(hn::LoadU(d, sums), tile[row][0]), d, sums);
    hn::StoreU(hn::Add(hn::LoadU(d, sums + lanes), tile[row][1]), d, sums + lanes);
  }
}

template <class Real>
void addAnyProduct(const Product<Real>& product) {
  // So much of `right` stays in the first-level cache while the rows go by.
  constexpr int64_t kDepthAtOnce = 128;
  const hn::CappedTag<Real, Product<Real>::kColumnUnit / 2> d;
  for (int64_t k = 0; k < product.depth; k += kDepthAtOnce)
    for (int64_t column = 0; column < product.columns; column += 2 * hn::Lanes(d))
      for (int64_t row = 0; row < product.rows; row += Product<Real>::kRowUnit)
        addTile(d, product, product.left + row * product.leftRowStep + k * product.leftDepthStep,
                product.right + k * product.rightStep + column,
                product.sums + row * product.sumsStep + column, std::min(kDepthAtOnce, product.depth - k));
}

void floatProduct(const Product<float>& product) {
  addAnyProduct(product);
}

void doubleProduct(const Product<double>& product) {
  addAnyProduct(product);
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(floatProduct);
HWY_EXPORT(doubleProduct);

void addProduct(const Product<float>& product) {
  HWY_DYNAMIC_DISPATCH(floatProduct)(product);
}

void addProduct(const Product<double>& product) {
  HWY_DYNAMIC_DISPATCH(doubleProduct)(product);
}

}  // namespace loupe
#endif
