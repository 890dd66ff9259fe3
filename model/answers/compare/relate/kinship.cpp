#include "model/answers/compare/relate/kinship.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/relate/matrices.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

/// A sample here holds whole rows, so larger matrices are passed over.
constexpr int64_t kMostSampledValues = 1 << 22;

bool isAlikeBeyondChance(const Pair* pair) {
  // Weights that were trained apart share a little, such as a mean.
  constexpr double kCommonToAll = 0.05;
  const double chance = 5 / std::sqrt(std::max<int64_t>(pair->difference()->finite, 1));
  return std::abs(pair->difference()->cosine().value_or(0)) > kCommonToAll + chance;
}

/// The cosine of each row with each other, once their common mean is gone.
Matrix anglesOf(Matrix rows) {
  rows.rowwise() -= rows.colwise().mean().eval();
  for (auto row : rows.rowwise()) row.normalize();
  Matrix angles = multiplied<double>(rows, rows.transpose());
  angles.diagonal().setZero();
  return angles;
}

bool keepsAnglesOfTokens(const Pair& table, const Work& work) {
  // Models that learnt from the same text also put tokens at similar angles, but less closely.
  constexpr double kLeastAgreement = 0.85;
  constexpr int64_t kTokens = 96;
  const std::array<TensorPtr, 2> matrices = matricesOf(table);
  const Shape& shape = matrices[kA]->shape();
  if (shape[1] * kTokens > kMostSampledValues) return false;
  const Sample sample = sampleOf(matrices, spreadOver(shape[0], kTokens), {0, shape[1]}, work);
  return anglesOf(sample.a).normalized().cwiseProduct(anglesOf(sample.b).normalized()).sum() >
         kLeastAgreement;
}

bool keepsLengthsOfRows(const Pair& pair, const Work& work) {
  const std::array<TensorPtr, 2> matrices = matricesOf(pair);
  const Shape& shape = matrices[kA]->shape();
  const Sample sample = sampleOf(matrices, {0, shape[0]}, {0, shape[1]}, work);
  Eigen::VectorXd before = sample.a.rowwise().norm();
  Eigen::VectorXd after = sample.b.rowwise().norm();
  std::ranges::sort(before);
  std::ranges::sort(after);
  // Rounding moves a length at random, and adds its own square to it.
  const double rounding = roundingOf(pair, sample);
  const double tolerance = rounding / std::sqrt(shape[1]) + rounding * rounding;
  return (after - before).norm() <= 2 * tolerance * before.norm();
}

}  // namespace

bool isAkin(const Pair& pair) {
  constexpr double kLeastCosine = 0.5;
  // An adapter's or a new layer's weight often starts at zero, which has no cosine.
  return pair.difference()->cosine().value_or(pair.difference()->otherSquares > 0 ? 1 : 0) > kLeastCosine;
}

bool areAlikeOnlyByChance(std::span<Pair* const> matrices) {
  // A few may be tables that a formula gives, such as those of positions.
  int64_t alike = 0;
  for (const Pair* pair : matrices) {
    if (!isAlikeBeyondChance(pair) || Tags(pair->source.tensor->name).has(Tag::FromFormula)) continue;
    if (isTokenTable(*pair)) return false;
    ++alike;
  }
  return !matrices.empty() && 10 * alike <= std::ssize(matrices);
}

bool mayBePermuted(std::span<Pair* const> matrices, const Work& work) {
  constexpr size_t kMostTried = 3;
  const auto table = std::ranges::find_if(matrices, [](const Pair* pair) { return isTokenTable(*pair); });
  if (table != matrices.end()) return keepsAnglesOfTokens(**table, work);

  std::vector<Pair*> tried(matrices.begin(), matrices.end());
  std::erase_if(tried, [](const Pair* pair) {
    return isAlikeBeyondChance(pair) || pair->difference()->finite > kMostSampledValues;
  });
  // Long rows and many of them leave least to chance.
  std::ranges::stable_sort(tried, std::greater(),
                           [](const Pair* pair) { return pair->difference()->finite; });
  tried.resize(std::min(tried.size(), kMostTried));
  return tried.empty() ||
         std::ranges::any_of(tried, [&](const Pair* pair) { return keepsLengthsOfRows(*pair, work); });
}

}  // namespace loupe
