#include "model/answers/compare/relate/factors.h"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <algorithm>
#include <random>

namespace loupe {
namespace {

using Floats = RowMajor<float>;

/// Calls `visit(firstRow, rows)` for the rows of the change, a band at a time.
template <class Visit>
void forEachBand(const Tensor& before, const Tensor& after, const Work& work, const Visit& visit) {
  constexpr int64_t kBandValues = 1 << 18;
  const int64_t rows = before.shape()[0];
  const int64_t columns = before.shape()[1];
  const int64_t bandRows = divideRoundingUp(kBandValues, columns);
  const auto readerBefore = before.reader(work.stop);
  const auto readerAfter = after.reader(work.stop);
  for (int64_t first = 0; first < rows; first += bandRows) {
    work.throwIfStopped();
    const Region band{{first, std::min(bandRows, rows - first)}, {0, columns}};
    Floats old(band[0].count, columns);
    Floats change(band[0].count, columns);
    readerBefore->read(band, std::span(old.data(), old.size()));
    readerAfter->read(band, std::span(change.data(), change.size()));
    change -= old;
    change = change.array().isFinite().select(change, 0);
    visit(first, change);
  }
  before.verifyUnchanged();
  after.verifyUnchanged();
}

Floats orthonormalised(const Floats& columns) {
  const Eigen::HouseholderQR<Eigen::MatrixXd> decomposition(columns.cast<double>());
  const Eigen::MatrixXd basis =
      decomposition.householderQ() * Eigen::MatrixXd::Identity(columns.rows(), columns.cols());
  return basis.cast<float>();
}

Floats randomColumns(int64_t rows, int64_t columns) {
  // The same seed, so that the same models give the same adapter.
  std::mt19937 engine;
  return Floats::NullaryExpr(rows, columns, [&] { return engine() % 2 == 0 ? 1.0F : -1.0F; });
}

}  // namespace

Factors factorChange(const Tensor& before, const Tensor& after, int64_t rank, const Work& work) {
  // Spare directions take up what would otherwise disturb the last wanted ones.
  constexpr int64_t kSpareDirections = 16;
  constexpr int kIterations = 2;
  const int64_t rows = before.shape()[0];
  const int64_t columns = before.shape()[1];
  const int64_t width = std::min(rank + kSpareDirections, columns);

  Floats basis = width < columns ? randomColumns(columns, width) : Floats::Identity(columns, columns);
  for (int iteration = 0; iteration < kIterations && width < columns; ++iteration) {
    Floats next = Floats::Zero(width, columns);
    forEachBand(before, after, work, [&](int64_t /*first*/, const Floats& band) {
      next += multiplied<float>(multiplied(band, basis).transpose(), band);
    });
    basis = orthonormalised(next.transpose());
  }
  Floats projected(rows, width);
  forEachBand(before, after, work, [&](int64_t first, const Floats& band) {
    projected.middleRows(first, band.rows()) = multiplied(band, basis);
  });

  const Matrix wide = projected.cast<double>();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(lowerGramOf(wide.transpose()));
  const int64_t kept = std::min(rank, width);
  const Floats leading = solver.eigenvectors().rightCols(kept).rowwise().reverse().cast<float>();
  Factors factors{Floats::Zero(rows, rank), Floats::Zero(rank, columns),
                  solver.eigenvalues().tail(kept).sum()};
  factors.up.leftCols(kept) = multiplied(projected, leading);
  factors.down.topRows(kept) = multiplied(basis, leading).transpose();
  return factors;
}

}  // namespace loupe
