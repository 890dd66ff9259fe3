#include "model/answers/mix/share_fit.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

/// The inverse of a Gram matrix, as far as it has one, and the directions in which it has none.
struct Inverse {
  /// The inverse is this times its transpose. Multiplied out, it would lose the digits of the strong
  /// directions to a weak one, as when a parent is nearly a mix of the others.
  Eigen::MatrixXd root;
  Eigen::MatrixXd nullSpace;

  Eigen::VectorXd times(const Eigen::VectorXd& vector) const { return root * (root.transpose() * vector); }
};

Inverse inverseOf(const Eigen::MatrixXd& gram, double precision) {
  // Scaled to length 1, a small difference of two parents is not taken for none.
  const Eigen::ArrayXd lengths = gram.diagonal().array().sqrt();
  const Eigen::VectorXd scales = (lengths > 0).select(lengths.inverse(), 1);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(scales.asDiagonal() * gram *
                                                              scales.asDiagonal());
  const Eigen::MatrixXd vectors = scales.asDiagonal() * solver.eigenvectors();
  const Eigen::Index nulls = (solver.eigenvalues().array() <= precision).count();
  const Eigen::Index rank = gram.rows() - nulls;
  return {vectors.rightCols(rank) * solver.eigenvalues().tail(rank).cwiseSqrt().cwiseInverse().asDiagonal(),
          vectors.leftCols(nulls)};
}

/// Of all shares that fit equally well, those nearest to zero.
Eigen::VectorXd evenedOut(const Eigen::VectorXd& shares, const Eigen::MatrixXd& freeDirections) {
  if (freeDirections.cols() == 0) return shares;
  const Inverse inverse = inverseOf(freeDirections.transpose() * freeDirections, 0);
  return shares - freeDirections * inverse.times(freeDirections.transpose() * shares);
}

}  // namespace

double ShareFit::leftover() const {
  return leftSquares > 0 ? std::sqrt(leftSquares / targetSquares) : 0;
}

ShareFit fitShares(const MixProducts& products, Precision precision) {
  const double relativePrecision = precision == Precision::Floats ? 1e-6 : 1e-13;
  const auto count = static_cast<Eigen::Index>(std::lround(std::sqrt(products.sums.size())));
  const Eigen::Index parents = count - 1;
  // Read by columns, the lower half of the rows is the upper half.
  const Eigen::MatrixXd all =
      Eigen::Map<const Eigen::MatrixXd>(products.sums.data(), count, count).selfadjointView<Eigen::Upper>();
  const Eigen::VectorXd withTarget = all.col(parents).head(parents);
  const Inverse inverse = inverseOf(all.topLeftCorner(parents, parents), relativePrecision);
  const Eigen::VectorXd factors = inverse.times(withTarget);

  // What is given to a further parent less the first is taken from the first.
  Eigen::MatrixXd toShares = Eigen::MatrixXd::Identity(parents, parents);
  toShares.row(0).tail(parents - 1).setConstant(-1);
  const Eigen::VectorXd shares =
      evenedOut(toShares * factors + Eigen::VectorXd::Unit(parents, 0), toShares * inverse.nullSpace);

  const double fromFirst = all(parents, parents);
  ShareFit fit{.shares = {shares.begin(), shares.end()},
               .leftSquares = std::max(fromFirst - factors.dot(withTarget), 0.0),
               .targetSquares = std::max(fromFirst + 2 * all(0, parents) + all(0, 0), 0.0)};
  if (fit.targetSquares == 0) return fit;
  fit.resolution = std::sqrt(relativePrecision * fromFirst / fit.targetSquares);
  // So little is the error of the subtraction above, as when the target is one of the parents.
  constexpr double kCancellation = 1e-13;
  if (fit.leftSquares < kCancellation * fromFirst) fit.leftSquares = 0;
  const double variance = (toShares * inverse.root).rowwise().squaredNorm().maxCoeff();
  const int64_t freedom = products.values - parents;
  fit.standardError = freedom > 0 ? std::sqrt(variance * fit.leftSquares / freedom) : INFINITY;
  if (inverse.nullSpace.cols() == 0) fit.parentDistance = 1 / std::sqrt(variance * fit.targetSquares);
  return fit;
}

}  // namespace loupe
