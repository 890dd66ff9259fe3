#pragma once

#include <cstdint>

namespace loupe {

/// sums[i, j] += left(i, k) x right[k, j], over k. Eigen is built for the oldest processors, and this is some
/// five times as fast with wide vectors.
template <class Real>
struct Product {
  static constexpr int64_t kRowUnit = 4;
  static constexpr int64_t kColumnUnit = 32;

  const Real* left;
  int64_t leftRowStep;
  int64_t leftDepthStep;
  const Real* right;
  int64_t rightStep;
  Real* sums;
  int64_t sumsStep;
  int64_t rows;     ///< a multiple of kRowUnit
  int64_t columns;  ///< a multiple of kColumnUnit
  int64_t depth;
};

void addProduct(const Product<float>& product);
void addProduct(const Product<double>& product);

}  // namespace loupe
