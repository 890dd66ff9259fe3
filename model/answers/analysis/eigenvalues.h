#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/base/work/work.h"

namespace loupe {

/// A symmetric matrix in rows. Only the upper triangle counts, and the whole of each block that the diagonal
/// runs through.
template <class Real>
struct SymmetricMatrix {
  static constexpr int64_t kBlock = 16;

  Real* values;
  int64_t side;  ///< a multiple of kBlock; pad with zeros
  int64_t rowStep;

  Real* row(int64_t number) const { return values + number * rowStep; }
};

/// Largest first, each within a few roundings of the largest. The matrix is overwritten. The squares of its
/// values must not overflow.
std::vector<double> eigenvaluesOf(const SymmetricMatrix<float>& matrix, const Work& work);
std::vector<double> eigenvaluesOf(const SymmetricMatrix<double>& matrix, const Work& work);

/// One pass over some blocks of rows. It subtracts `lastReflector` x `lastImage`ᵀ and its transpose, and then
/// adds what those rows give to the product with `reflector`. Each vector is as long as the side.
template <class Real>
struct Sweep {
  SymmetricMatrix<Real> matrix;
  const Real* lastReflector;
  const Real* lastImage;
  const Real* reflector;
  Real* product;
};
void sweepBlock(const Sweep<float>& sweep, int64_t firstRow);
void sweepBlock(const Sweep<double>& sweep, int64_t firstRow);

/// A symmetric matrix with three diagonals.
struct Tridiagonal {
  std::vector<double> diagonal;
  /// Of the value left of each on the diagonal. None is zero.
  std::vector<double> squaresBeside;
};

inline constexpr int64_t kEigenvaluesAtOnce = 32;
/// Finds the eigenvalues from the `first` smallest on by bisection, each to within `tolerance`. All lie
/// within `bound` of zero.
void bisect(const Tridiagonal& matrix, double bound, double tolerance, int64_t first,
            std::span<double, kEigenvaluesAtOnce> found);

}  // namespace loupe
