#include "model/answers/analysis/eigenvalues.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>

#include "model/base/tensor/shape.h"

namespace loupe {
namespace {

/// Householder's reduction. Each reflection changes all rows that remain, and the next needs a product with
/// them. Memory is the limit, so one pass does both.
template <class Real>
class Tridiagonaliser {
public:
  Tridiagonaliser(const SymmetricMatrix<Real>& matrix, const Work& work) : matrix_(matrix), work_(work) {}

  Tridiagonal run() {
    Tridiagonal reduced{.squaresBeside = {kTiny}};
    for (int64_t step = 0; step < side_; ++step) {
      const Eigen::VectorXd row = currentRow(step);
      const auto beside = row.tail(row.size() - 1);
      reduced.diagonal.push_back(row[0]);
      if (beside.size() == 0) break;
      reduced.squaresBeside.push_back(std::max(beside.squaredNorm(), kTiny));
      reflect(reflectorOf(beside), step + 1);
      work_.report(1 - std::pow(static_cast<double>(beside.size()) / static_cast<double>(side_), 3));
    }
    return reduced;
  }

private:
  using Vector = Eigen::Vector<Real, Eigen::Dynamic>;
  static constexpr int64_t kBlock = SymmetricMatrix<Real>::kBlock;
  static constexpr double kTiny = 1e-200;

  /// From the diagonal on, and with the last reflection applied.
  Eigen::VectorXd currentRow(int64_t number) const {
    const int64_t length = side_ - number;
    const Eigen::Map<const Vector> stored(matrix_.row(number) + number, length);
    return (stored - reflector_[number] * image_.tail(length) - image_[number] * reflector_.tail(length))
        .template cast<double>();
  }

  /// Of length 1, for the reflection that turns all but the first of the values into zeros.
  Vector reflectorOf(Eigen::VectorXd values) const {
    values[0] += std::copysign(values.norm(), values[0]);
    Vector reflector = Vector::Zero(side_);
    if (values.squaredNorm() > kTiny) reflector.tail(values.size()) = values.normalized().cast<Real>();
    return reflector;
  }

  void reflect(Vector next, int64_t firstRow) {
    Vector product = sweep(next, firstRow / kBlock);
    product.head(firstRow).setZero();
    image_ = 2 * (product - next.dot(product) * next);
    reflector_ = std::move(next);
  }

  /// The parts depend on the size alone, and so does the rounding.
  Vector sweep(const Vector& next, int64_t firstBlock) {
    constexpr int64_t kLeastBlocksPerPart = 24;
    constexpr int64_t kMostParts = 4;
    const int64_t blocks = side_ / kBlock;
    const int64_t parts = std::clamp<int64_t>((blocks - firstBlock) / kLeastBlocksPerPart, 1, kMostParts);
    Eigen::MatrixX<Real> products = Eigen::MatrixX<Real>::Zero(side_, parts);
    parallelFor(parts, work_.withoutProgress(), [&](int /*worker*/, int64_t part) {
      const Sweep<Real> pass{matrix_, reflector_.data(), image_.data(), next.data(), &products(0, part)};
      for (int64_t block = firstBlock + part; block < blocks; block += parts)
        sweepBlock(pass, block * kBlock);
    });
    return products.rowwise().sum();
  }

  SymmetricMatrix<Real> matrix_;
  int64_t side_ = matrix_.side;
  const Work& work_;
  /// Of the last reflection, which the matrix still lacks.
  Vector reflector_ = Vector::Zero(side_);
  Vector image_ = Vector::Zero(side_);
};

/// By Gershgorin's circles.
double boundOfEigenvalues(const Tridiagonal& matrix) {
  const auto largest = [](const std::vector<double>& values) {
    return Eigen::Map<const Eigen::ArrayXd>(values.data(), std::ssize(values)).abs().maxCoeff();
  };
  return largest(matrix.diagonal) + 2 * std::sqrt(largest(matrix.squaresBeside));
}

template <class Real>
std::vector<double> anyEigenvalues(const SymmetricMatrix<Real>& matrix, const Work& work) {
  const Tridiagonal reduced = Tridiagonaliser<Real>(matrix, work.part(0, 0.9)).run();
  const double bound = boundOfEigenvalues(reduced);
  // A small eigenvalue is often more accurate than the rounding of the largest.
  const double tolerance = bound * std::numeric_limits<Real>::epsilon() / 16;
  const int64_t runs = divideRoundingUp(matrix.side, kEigenvaluesAtOnce);
  std::vector<double> values(runs * kEigenvaluesAtOnce);
  parallelFor(runs, work.part(0.9, 1), [&](int /*worker*/, int64_t run) {
    const int64_t first = run * kEigenvaluesAtOnce;
    bisect(reduced, bound, tolerance, first,
           std::span<double, kEigenvaluesAtOnce>(&values[first], kEigenvaluesAtOnce));
  });
  values.resize(matrix.side);
  std::ranges::replace_if(values, [&](double value) { return std::abs(value) <= tolerance; }, 0);
  std::ranges::sort(values, std::greater());
  return values;
}

}  // namespace

std::vector<double> eigenvaluesOf(const SymmetricMatrix<float>& matrix, const Work& work) {
  return anyEigenvalues(matrix, work);
}

std::vector<double> eigenvaluesOf(const SymmetricMatrix<double>& matrix, const Work& work) {
  return anyEigenvalues(matrix, work);
}

}  // namespace loupe
