#include "model/answers/compare/relate/rank.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "model/answers/compare/relate/held_out.h"
#include "model/answers/compare/relate/matrices.h"

namespace loupe {
namespace {

/// An update that was multiplied out in BF16 has a rounding of its own, in proportion to its size.
constexpr double kRoundingOfUpdate = 0.004;
/// Trained directions fade more gently than this, so such a cliff is the true end of an update.
constexpr double kSharpFall = 8;

/// The singular values of a sample, largest first, beside those that noise would have.
class SingularValues {
public:
  explicit SingularValues(const Matrix& sample) : length_(std::max(sample.rows(), sample.cols())) {
    const Matrix gram = sample.rows() < sample.cols() ? lowerGramOf(sample) : lowerGramOf(sample.transpose());
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(gram, Eigen::EigenvaluesOnly);
    values_ = solver.eigenvalues().reverse().cwiseMax(0).cwiseSqrt();
  }

  int64_t count() const { return values_.size(); }
  /// Past this, too few are left to tell what the rest is like.
  int64_t highestRank() const { return 2 * count() / 3; }
  double at(int64_t position) const { return values_[position]; }

  /// The deviation of the noise that would give all those after the first `rank`.
  double noiseAfter(int64_t rank) const {
    return values_.tail(count() - rank).norm() / std::sqrt((count() - rank) * (length_ - rank));
  }
  /// The largest that such noise has, by the law of Marchenko and Pastur.
  double edgeOf(double noise, int64_t rank) const {
    return noise * (std::sqrt(count() - rank) + std::sqrt(length_ - rank));
  }
  /// Whether those after the first `rank` are as flat as noise is, within a margin.
  bool isFlatAfter(int64_t rank, double margin) const {
    return at(rank) <= margin * edgeOf(noiseAfter(rank), rank);
  }

private:
  int64_t length_;
  Eigen::VectorXd values_;
};

/// A weight's size goes by its row and its column, and so does its rounding. Dividing those out makes the
/// rounding alike everywhere, and keeps the rank.
void evenOut(Sample& sample, bool isQuantised) {
  const auto sizes = (sample.a.cwiseAbs2() + sample.b.cwiseAbs2()) / 2;
  const auto inverses = [](const Eigen::VectorXd& means) -> Eigen::VectorXd {
    return (means.array() > 0).select(means.cwiseInverse(), 0);
  };
  const Eigen::VectorXd ofRows = inverses(sizes.rowwise().mean());
  Eigen::RowVectorXd columnSums = Eigen::RowVectorXd::Zero(sizes.cols());
  for (Eigen::Index row = 0; row < sizes.rows(); ++row) columnSums += ofRows[row] * sizes.row(row);
  // The columns of a block share one scale, and so one rounding.
  Eigen::RowVectorXd ofColumns = Eigen::RowVectorXd::Ones(sizes.cols());
  if (!isQuantised) ofColumns = inverses(columnSums.transpose() / sizes.rows()).cwiseSqrt();
  for (Matrix* side : {&sample.a, &sample.b})
    for (Eigen::Index row = 0; row < side->rows(); ++row)
      side->row(row).array() *= std::sqrt(ofRows[row]) * ofColumns.array();
}

/// One damaged row has a rank of 1 too.
bool isSpreadOut(const Matrix& change) {
  const auto isChanged = change.array() != 0;
  return 4 * isChanged.rowwise().any().count() > change.rows() &&
         4 * isChanged.colwise().any().count() > change.cols();
}

/// Training makes each direction weaker than the last, and the first often much stronger than the second. A
/// fall of that kind into the rounding tells nothing of what follows, so a cliff must be steeper.
double leastCliffAfter(const SingularValues& values, int64_t rank) {
  constexpr double kAfterFew = 20;
  constexpr double kAfterMany = 1.5;
  return rank < 3 ? kAfterFew : std::max(kAfterMany, values.at(rank / 2) / values.at(rank - 1));
}

/// The steepest cliff that goes from above the rounding down to it.
std::optional<int64_t> cliffIn(const SingularValues& values, double rounding) {
  constexpr double kMarginOfRounding = 1.8;
  std::optional<int64_t> found;
  double steepest = 0;
  for (int64_t rank = 1; rank <= values.highestRank(); ++rank) {
    const double edge = values.edgeOf(rounding, rank);
    const bool endsInRounding = values.at(rank) <= kMarginOfRounding * edge &&
                                values.noiseAfter(rank) <= kMostRoundingExcess * rounding;
    const double fall = values.at(rank - 1) / values.at(rank);
    if (!endsInRounding || values.at(rank - 1) <= edge ||
        fall <= std::max(steepest, leastCliffAfter(values, rank)))
      continue;
    steepest = fall;
    found = rank;
  }
  return found;
}

/// How many values stand out from a flat rest.
int64_t spikesIn(const SingularValues& values) {
  constexpr double kMargin = 1.25;
  int64_t rank = 0;
  while (rank < values.highestRank() && !values.isFlatAfter(rank, kMargin)) ++rank;
  return rank;
}

std::optional<RankEstimate> rankIn(Sample sample, const Pair& pair, SampleSize size, double unseenRounding) {
  const double ofA = roundingOf(pair.side(kA), sample.a);
  const double ofB = std::max(roundingOf(pair.side(kB), sample.b), unseenRounding);
  evenOut(sample, pair.isQuantised());
  const Matrix change = sample.change();
  if (!isSpreadOut(change)) return std::nullopt;

  const SingularValues values(change);
  const double ofUpdate = kRoundingOfUpdate * values.noiseAfter(0);
  const double ofBoth = std::hypot(ofA, ofB, ofUpdate);
  RankEstimate estimate{.hasMainDirection = values.at(0) > 1.3 * values.at(1), .sampleSize = values.count()};
  // The coarser side adds no rounding if the other was made from it as it is stored.
  for (const double rounding : {std::hypot(std::min(ofA, ofB), ofUpdate), ofBoth}) {
    const std::optional<int64_t> rank = cliffIn(values, rounding);
    if (!rank) continue;
    estimate.kind = RankEstimate::Kind::Exact;
    estimate.rank = *rank;
    estimate.isSharp = values.at(*rank - 1) > kSharpFall * values.at(*rank);
    return estimate;
  }

  const double rounding = pair.isQuantised() ? ofBoth : std::hypot(ofB, ofUpdate);
  if (values.noiseAfter(spikesIn(values)) > kMostRoundingExcess * rounding) {
    estimate.rank = values.highestRank();
    return estimate;
  }
  constexpr double kLeastPredictedShare = 0.5;
  const HeldOutFit prediction =
      size == SampleSize::Large ? predictHeldOutValues(sample, rounding, pair.isQuantised()) : HeldOutFit();
  estimate.kind =
      prediction.share > kLeastPredictedShare ? RankEstimate::Kind::AtLeast : RankEstimate::Kind::Hidden;
  estimate.rank = estimate.kind == RankEstimate::Kind::AtLeast ? prediction.directions : 0;
  return estimate;
}

/// What holds for two experts together is the weaker claim.
RankEstimate weakerOf(const RankEstimate& one, const RankEstimate& other) {
  const auto weakness = [](const RankEstimate& each) {
    using enum RankEstimate::Kind;
    return std::tuple(each.kind == Full, each.kind == Hidden, each.kind == AtLeast, each.rank);
  };
  return std::ranges::max(one, other, {}, weakness);
}

}  // namespace

std::optional<RankEstimate> estimateRank(const Pair& pair, SampleSize size, double unseenRounding,
                                         const Work& work) {
  constexpr int64_t kColumnsPerRow = 3;
  constexpr int64_t kMostExperts = 4;
  const auto rows = static_cast<int64_t>(size);
  const int64_t experts = expertsIn(pair);
  const int64_t sampled = std::min(experts, kMostExperts);
  std::optional<RankEstimate> ofAll;
  for (int64_t number = 0; number < sampled; ++number) {
    const int64_t expert = number * (experts - 1) / std::max<int64_t>(sampled - 1, 1);
    Sample sample = sampleAllOver(matricesOf(pair, expert), rows, kColumnsPerRow * rows, work);
    if (sample.a == sample.b) continue;
    const std::optional<RankEstimate> estimate = rankIn(std::move(sample), pair, size, unseenRounding);
    if (!estimate) return std::nullopt;
    ofAll = weakerOf(*estimate, ofAll.value_or(*estimate));
    if (ofAll->kind == RankEstimate::Kind::Full) break;
  }
  return ofAll;
}

}  // namespace loupe
