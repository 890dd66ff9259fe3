#include "model/answers/compare/relate/direction.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/answers/compare/relate/matrices.h"
#include "model/meaning/names/role.h"
#include "model/reading/decode/derived_tensors.h"

namespace loupe {
namespace {

constexpr int64_t kInputsPerSample = 128;
/// No residual stream is wider, and a sample holds the whole width.
constexpr int64_t kWidestStream = 1 << 15;

/// With the residual stream along the rows.
std::array<TensorPtr, 2> writingMatricesOf(const Pair& pair, const SideFiles& files) {
  std::array<TensorPtr, 2> matrices = matricesOf(pair);
  const std::string& name = pair.converted.tensor->name;
  if (isTokenEmbedding(name) || isConv1dWeight(name, files))
    for (TensorPtr& matrix : matrices) matrix = transposed(matrix);
  return matrices;
}

struct Writer {
  Pair* pair;
  std::array<TensorPtr, 2> matrices;

  int64_t width() const { return matrices[kA]->shape()[0]; }
  int64_t inputs() const { return matrices[kA]->shape()[1]; }
};

/// Of weights whose kind is not known, only those of the commonest width can share a direction.
void keepCommonestWidth(std::vector<Writer>& writers) {
  std::map<int64_t, int64_t> counts;
  for (const Writer& writer : writers) ++counts[writer.width()];
  const int64_t width =
      std::ranges::max_element(counts, {}, [](const auto& row) { return row.second; })->first;
  std::erase_if(writers, [&](const Writer& each) { return width > kWidestStream || each.width() != width; });
}

/// The first left singular vector of the changes side by side, by power iteration.
Eigen::VectorXd mainDirectionOf(std::span<const Writer> writers, const Work& work) {
  constexpr int64_t kMostWeights = 8;
  constexpr int kIterations = 8;
  const Range chosen = spreadOver(std::ssize(writers), kMostWeights);
  std::vector<RowMajor<float>> changes(chosen.count);
  parallelFor(chosen.count, work, [&](int /*worker*/, int64_t number) {
    const Writer& writer = writers[chosen.at(number)];
    const Sample sample =
        sampleOf(writer.matrices, {0, writer.width()}, startOf(writer.inputs(), kInputsPerSample), work);
    changes[number] = sample.change().normalized().cast<float>();
  });
  Eigen::VectorXf direction = changes.front().rowwise().sum();
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    Eigen::VectorXf next = Eigen::VectorXf::Zero(direction.size());
    for (const RowMajor<float>& change : changes) next += change * (change.transpose() * direction);
    direction = next.normalized();
  }
  return direction.cast<double>();
}

/// What one side has lost of the direction, against the other.
struct Loss {
  double share = 0;
  bool isRemoval = false;
};

Loss lossBetween(const Matrix& before, const Matrix& after, const Eigen::VectorXd& direction) {
  constexpr double kLeastCosine = 0.8;
  constexpr double kLeastShare = 0.02;
  const Eigen::RowVectorXd written = direction.transpose() * before;
  const Eigen::RowVectorXd lost = written - direction.transpose() * after;
  const double share = lost.dot(written) / written.squaredNorm();
  const double cosine = lost.dot(written) / (lost.norm() * written.norm());
  // Weight decay takes a share of every direction.
  const double shareOfAll = 1 - before.cwiseProduct(after).sum() / before.squaredNorm();
  return {share, cosine > kLeastCosine && share > std::max(kLeastShare, 4 * shareOfAll)};
}

struct Trial {
  /// By the side that has lost the direction.
  std::array<Loss, 2> losses;
  bool isOnlyChange = false;
};

Trial tryDirection(const Writer& writer, const Eigen::VectorXd& direction, const Work& work) {
  // The direction is itself an estimate, so it leaves a little of the change.
  constexpr double kLeftByEstimate = 0.25;
  constexpr double kMostRoundingExcess = 1.5;
  const int64_t inputs = std::min(writer.inputs(), kInputsPerSample / 2);
  const Sample sample =
      sampleOf(writer.matrices, {0, writer.width()}, {writer.inputs() - inputs, inputs}, work);
  const Matrix change = sample.change();
  const double rest = (change - direction * (direction.transpose() * change)).norm();
  const double rounding = roundingOf(*writer.pair, sample) * sample.a.norm();
  return {{lossBetween(sample.b, sample.a, direction), lossBetween(sample.a, sample.b, direction)},
          rest <= std::hypot(kMostRoundingExcess * rounding, kLeftByEstimate * change.norm())};
}

std::optional<DirectionSearch> removalFrom(size_t side, std::span<const Writer> writers,
                                           std::span<const Trial> trials) {
  constexpr double kLeastMedianShare = 0.25;
  DirectionSearch found;
  std::vector<double> shares;
  for (size_t number = 0; number < writers.size(); ++number) {
    const Loss& loss = trials[number].losses[side];
    if (!loss.isRemoval) continue;
    found.weights.push_back({writers[number].pair, loss.share, trials[number].isOnlyChange});
    shares.push_back(loss.share);
  }
  if (shares.size() < 2 || 3 * shares.size() < writers.size()) return std::nullopt;
  std::ranges::sort(shares);
  found.summary = {std::ssize(shares), shares.front(), shares[shares.size() / 2], shares.back(), side == kA};
  return found.summary.medianShare < kLeastMedianShare ? std::nullopt : std::optional(found);
}

}  // namespace

bool mayWriteToResidual(const Pair& pair) {
  using enum ModuleKind;
  const ModuleKind kind = moduleKindOf(pair.converted.tensor->name);
  return isMatrix(pair) &&
         (kind == AttentionOutput || kind == Down || kind == TokenEmbedding || kind == Other);
}

std::optional<DirectionSearch> findRemovedDirection(std::span<Pair* const> pairs,
                                                    const Comparison& comparison, const Work& work) {
  const SideFiles& files = comparison.models[comparison.converted()]->sideFiles();
  std::vector<Writer> writers;
  for (Pair* pair : pairs) writers.push_back({pair, writingMatricesOf(*pair, files)});
  if (!writers.empty()) keepCommonestWidth(writers);
  if (writers.size() < 2) return std::nullopt;
  const Eigen::VectorXd direction = mainDirectionOf(writers, work);
  std::vector<Trial> trials(writers.size());
  parallelFor(std::ssize(writers), work, [&](int /*worker*/, int64_t number) {
    trials[number] = tryDirection(writers[number], direction, work);
  });
  // Seen the other way round, a direction that was halved has been doubled, which is a negative loss.
  const std::optional<DirectionSearch> fromB = removalFrom(kB, writers, trials);
  return fromB ? fromB : removalFrom(kA, writers, trials);
}

}  // namespace loupe
