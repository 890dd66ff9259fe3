#pragma once

#include "model/answers/compare/relate/matrices.h"

namespace loupe {

/// `up` x `down` comes close to a matrix.
struct Factors {
  RowMajor<float> up;    ///< [rows, rank]
  RowMajor<float> down;  ///< [rank, columns]
  /// The sum of the squares of their product.
  double squares = 0;
};

/// The leading singular vectors of `after` - `before`, by subspace iteration. It reads both three times, and
/// holds only a few rows of them at once. A rank above that of the matrix is filled with zeros.
Factors factorChange(const Tensor& before, const Tensor& after, int64_t rank, const Work& work);

}  // namespace loupe
