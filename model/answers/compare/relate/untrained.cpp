#include "model/answers/compare/relate/untrained.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/answers/compare/relate/matrices.h"
#include "model/answers/compare/results/usual_error.h"

namespace loupe {
namespace {

bool hasManyNewZeros(const Sample& sample) {
  constexpr double kLeastShare = 0.05;
  const auto count = static_cast<double>((sample.b.array() == 0 && sample.a.array() != 0).count());
  return count > kLeastShare * static_cast<double>(sample.b.size());
}

/// Summed over the runs of that length in each row, since a quantiser has a scale for each run. Zeros do not
/// count, as pruning makes those.
double distinctShareIn(const Matrix& sample, int64_t run) {
  int64_t distinct = 0;
  for (const auto row : sample.rowwise()) {
    for (int64_t first = 0; first < row.size(); first += run) {
      std::vector<double> values(row.begin() + first, row.begin() + std::min(first + run, row.size()));
      std::erase(values, 0.0);
      std::ranges::sort(values);
      distinct += std::ranges::unique(values).begin() - values.begin();
    }
  }
  return static_cast<double>(distinct) /
         static_cast<double>(std::max<int64_t>((sample.array() != 0).count(), 1));
}

constexpr int64_t kShortestBlock = 32;

bool hasFewDistinctValues(const Sample& sample) {
  // A cast to BF16 keeps about 0.8 of them.
  constexpr double kMostKept = 0.6;
  return std::ranges::any_of(std::array{kShortestBlock, sample.b.cols()}, [&](int64_t run) {
    const double ofB = distinctShareIn(sample.b, run);
    return ofB < kMostKept && ofB < kMostKept * distinctShareIn(sample.a, run);
  });
}

/// Blocks of 8 bits have too many steps for values to coincide, but they lie on a grid that the largest sets.
bool liesOnGridOfBytes(const Matrix& sample) {
  // Other values miss the nearest step by a quarter of one, on average.
  constexpr double kMostMiss = 0.15;
  const int64_t blocks = sample.cols() / kShortestBlock;
  double misses = 0;
  for (const auto row : sample.rowwise()) {
    for (int64_t block = 0; block < blocks; ++block) {
      const Eigen::ArrayXd values = row.segment(block * kShortestBlock, kShortestBlock).transpose();
      const Eigen::ArrayXd steps = values * (INT8_MAX / values.abs().maxCoeff());
      misses += (steps - steps.round()).abs().mean();
    }
  }
  return misses < kMostMiss * static_cast<double>(sample.rows() * blocks);
}

/// Each of `fitted`'s rows gets the factor that takes it nearest to that of `wanted`.
void scaleRowsTowards(const Matrix& wanted, Matrix& fitted) {
  for (Eigen::Index row = 0; row < fitted.rows(); ++row)
    if (const double squares = fitted.row(row).squaredNorm(); squares > 0)
      fitted.row(row) *= fitted.row(row).dot(wanted.row(row)) / squares;
}

bool isRescaled(const Sample& sample) {
  constexpr double kMostLeft = 0.1;
  Matrix fitted = sample.a;
  Matrix wanted = sample.b;
  // Rows and columns take turns, twice each.
  for (int turn = 0; turn < 4; ++turn) {
    scaleRowsTowards(wanted, fitted);
    fitted.transposeInPlace();
    wanted.transposeInPlace();
  }
  return (wanted - fitted).squaredNorm() < kMostLeft * sample.change().squaredNorm();
}

/// Training adds to a weight, while an average with an unrelated one takes much of it away.
bool hasLostMuchOfA(const Pair& pair) {
  constexpr double kLeastKept = 0.7;
  const Difference sums = pair.differenceFromA().value_or(Difference());
  return sums.dotProduct() < sums.referenceSquares * kLeastKept;
}

Relation::Doubt doubtAboutMatrix(const Pair& pair, const Work& work) {
  using enum Relation::Doubt;
  constexpr int64_t kRows = 16;
  constexpr int64_t kColumns = 384;
  const std::array<TensorPtr, 2> matrices = matricesOf(pair);
  const Shape& shape = matrices[kA]->shape();
  const Sample sample = sampleOf(matrices, spreadOver(shape[0], kRows), startOf(shape[1], kColumns), work);
  // A type with fewer digits leaves such marks on trained weights too.
  if (assumedRoundingOf(*pair.side(kB).tensor) <= assumedRoundingOf({.dtype = DType::BF16})) {
    if (hasFewDistinctValues(sample)) return LikeQuantising;
    if (hasManyNewZeros(sample)) return LikePruning;
    if (liesOnGridOfBytes(sample.b) && !liesOnGridOfBytes(sample.a)) return LikeQuantising;
  }
  if (isRescaled(sample)) return LikeRescaling;
  return hasLostMuchOfA(pair) ? LikeBlending : None;
}

}  // namespace

Relation::Doubt doubtAboutTraining(std::span<Pair* const> matrices, const Work& work) {
  constexpr size_t kMostTried = 5;
  const size_t tried = std::min(matrices.size(), kMostTried);
  std::map<Relation::Doubt, size_t> votes;
  const auto mayBeTrained = [&] { return 2 * votes[Relation::Doubt::None] >= tried; };
  for (size_t part = 0; part < tried && !mayBeTrained(); ++part)
    ++votes[doubtAboutMatrix(*matrices[(2 * part + 1) * matrices.size() / (2 * tried)], work)];
  if (mayBeTrained()) return Relation::Doubt::None;
  votes.erase(Relation::Doubt::None);
  return std::ranges::max_element(votes, {}, [](const auto& row) { return row.second; })->first;
}

}  // namespace loupe
