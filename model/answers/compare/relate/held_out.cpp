#include "model/answers/compare/relate/held_out.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <random>

namespace loupe {
namespace {

using Mask = Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A float's steps are fine near zero, so weights below this size have kept the change. Larger ones have
/// mostly lost it.
double largestSparedWeight(const Sample& evened, double rounding) {
  constexpr double kNearZero = 0.05;
  const Mask isNearZero = evened.a.array().abs() < kNearZero;
  const double squares = isNearZero.select(evened.change().array().square(), 0).sum();
  return 1.5 * std::sqrt(squares / std::max<double>(isNearZero.count(), 1)) / rounding;
}

Mask everyEighthAtRandom(int64_t rows, int64_t columns) {
  // The same seed, so that the same models get the same answer.
  std::mt19937 engine;
  return Mask::NullaryExpr(rows, columns, [&] { return engine() % 8 == 0; });
}

struct HeldOutValue {
  Eigen::Index row;
  Eigen::Index column;
  double actual;
  double predicted = 0;
};

double squaredCosineOf(std::span<const HeldOutValue> values) {
  double product = 0;
  double actual = 0;
  double predicted = 0;
  for (const HeldOutValue& value : values) {
    product += value.actual * value.predicted;
    actual += value.actual * value.actual;
    predicted += value.predicted * value.predicted;
  }
  return product > 0 ? product * product / (actual * predicted) : 0;
}

}  // namespace

HeldOutFit predictHeldOutValues(const Sample& evened, double rounding, bool isQuantised) {
  constexpr int64_t kMostDirections = 32;
  constexpr double kLeastGain = 0.02;
  const Matrix change = evened.change();
  const double spared = isQuantised ? INFINITY : largestSparedWeight(evened, rounding);
  const Mask isHeldOut = everyEighthAtRandom(change.rows(), change.cols());
  const Matrix fitted = (evened.a.array().abs() < spared && !isHeldOut).select(change, 0);
  std::vector<HeldOutValue> heldOut;
  for (Eigen::Index row = 0; row < change.rows(); ++row)
    for (Eigen::Index column = 0; column < change.cols(); ++column)
      if (isHeldOut(row, column) && std::abs(evened.a(row, column)) < spared / 2)
        heldOut.push_back({row, column, change(row, column)});

  // No fit predicts a quantiser's noise. If nearly all is that, its usual size is too rough to take off.
  constexpr double kLeastSignal = 0.1;
  const double noise = rounding * rounding / change.cwiseAbs2().mean();
  const double predictable = isQuantised ? std::max(1 - noise, kLeastSignal) : 1;

  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(lowerGramOf(fitted));
  const int64_t tried = std::min({kMostDirections, change.rows() / 4, change.cols() / 4});
  const Matrix left = solver.eigenvectors().rightCols(tried).rowwise().reverse();
  const Matrix right = multiplied<double>(left.transpose(), fitted);
  HeldOutFit best;
  for (int64_t direction = 0; direction < tried; ++direction) {
    for (HeldOutValue& value : heldOut)
      value.predicted += left(value.row, direction) * right(direction, value.column);
    const double share = squaredCosineOf(heldOut) / predictable;
    if (share > best.share + kLeastGain) ++best.directions;
    best.share = std::max(best.share, share);
  }
  return best;
}

}  // namespace loupe
