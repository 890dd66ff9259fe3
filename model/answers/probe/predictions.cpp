#include "model/answers/probe/predictions.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace loupe {
namespace {

constexpr size_t kTopTokens = 5;
/// Each thread holds rows of the whole vocabulary, and pages of both files.
constexpr int kMostReadingThreads = 8;
constexpr int64_t kTokensAtOnce = 32;

double spreadOf(const auto& values) {
  return std::sqrt((values - values.mean()).square().sum());
}

/// The probabilities that a row of logits stands for. It changes the row.
class Softmax {
public:
  explicit Softmax(std::span<float> logits) : shifted_(logits.data(), std::ssize(logits)) {
    // A token that is ruled out has minus infinity, which would make sums NaN.
    constexpr float kRuledOut = -1e4F;
    shifted_ = (shifted_ < kRuledOut).select(kRuledOut, shifted_);
    shifted_ -= shifted_.maxCoeff();
    weights_ = shifted_.exp();
    total_ = shifted_.allFinite() ? weights_.cast<double>().sum() : NAN;
  }

  double logProbabilityOf(TokenId id) const {
    return id < shifted_.size() ? shifted_[id] - std::log(total_) : NAN;
  }

  std::vector<LikelyToken> top() const {
    if (std::isnan(total_)) return {};
    std::vector<LikelyToken> top;
    for (TokenId id = 0; id < weights_.size(); ++id) {
      if (top.size() == kTopTokens && weights_[id] <= top.back().probability) continue;
      const auto place =
          std::ranges::upper_bound(top, weights_[id], std::greater(), &LikelyToken::probability);
      top.insert(place, {id, weights_[id]});
      if (top.size() > kTopTokens) top.pop_back();
    }
    for (LikelyToken& token : top) token.probability /= total_;
    return top;
  }

  /// KL(this ‖ other). The other has at least as many tokens.
  double divergenceTo(const Softmax& other) const {
    const auto gaps = shifted_ - other.shifted_.head(shifted_.size());
    const double kl = (weights_ * gaps).cast<double>().sum() / total_ + std::log(other.total_ / total_);
    return kl < 0 ? 0 : kl;
  }

  double relativeErrorOf(const Softmax& other) const {
    const double gap = spreadOf(other.shifted_.head(shifted_.size()) - shifted_);
    return gap == 0 ? 0 : gap / spreadOf(shifted_);
  }

  double scaleOf(const Softmax& other) const {
    const double own = spreadOf(shifted_);
    return own == 0 ? 1 : spreadOf(other.shifted_.head(shifted_.size())) / own;
  }

private:
  /// Less the largest.
  Eigen::Map<Eigen::ArrayXf> shifted_;
  Eigen::ArrayXf weights_;
  double total_;
};

}  // namespace

std::vector<Prediction> predictionsFrom(const TensorPtr& logits, const TensorPtr& reference,
                                        const TokenIds& ids, const Work& work) {
  const int64_t tokens = std::ssize(ids);
  std::vector<Prediction> predictions(tokens);
  const Work fewThreads = work.withAtMost(kMostReadingThreads);
  parallelFor((tokens + kTokensAtOnce - 1) / kTokensAtOnce, fewThreads, [&](int /*worker*/, int64_t run) {
    TokenRowReader rows(logits, work.stop);
    std::optional<TokenRowReader> referenceRows;
    if (reference) referenceRows.emplace(reference, work.stop);
    for (int64_t token = run * kTokensAtOnce; token < std::min((run + 1) * kTokensAtOnce, tokens); ++token) {
      const Softmax own(rows.rowOf(token));
      Prediction& prediction = predictions[token];
      prediction.top = own.top();
      if (token + 1 < tokens) prediction.logProbabilityOfNext = own.logProbabilityOf(ids[token + 1]);
      if (!referenceRows) continue;
      const int64_t shared = std::min(logits->shape()[1], reference->shape()[1]);
      const Softmax wanted(referenceRows->rowOf(token).first(shared));
      prediction.kl = wanted.divergenceTo(own);
      prediction.logitError = wanted.relativeErrorOf(own);
      prediction.logitScale = wanted.scaleOf(own);
    }
  });
  return predictions;
}

std::optional<double> perplexityOf(std::span<const Prediction> predictions) {
  if (predictions.size() < 2) return std::nullopt;
  double sum = 0;
  for (const Prediction& prediction : predictions) sum += prediction.logProbabilityOfNext.value_or(0);
  return std::exp(-sum / static_cast<double>(predictions.size() - 1));
}

}  // namespace loupe
