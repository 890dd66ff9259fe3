#include "model/answers/probe/agreement.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/answers/probe/dtype_noise.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

using Place = Agreement::Place;

// The most that sound copies of real models come to, in multiples of their dtypes' noise, with some room.
// docs/running.md names the models.
constexpr double kStreamAfterFirstLayer = 2.5;
constexpr double kStreamGrowthByLayer = 0.5;
constexpr double kStreamAtMost = 4.5;
constexpr double kUpdateAtMost = 7;
constexpr double kEmbeddingAtMost = 2;
/// The last tokens are few, so their median scatters more.
constexpr double kLateOverAll = 1.5;
/// The final norm can strip a large common part from the stream, which leaves the rest with more error.
constexpr double kLogitsOverStream = 3;
/// These two are multiples of the noise's square.
constexpr double kMeanKlAtMost = 2e3;
constexpr double kOneKlAtMost = 1e5;
/// What our own sums in F32 may add.
constexpr double kRoundingOfKl = 1e-5;

/// An excess is an error over that usual one. Up to 1 the models agree. They differ past kClearExcess, or
/// past kExcessOfJump in a layer whose update is kJump times as wrong as that of any before it.
constexpr double kClearExcess = 3;
constexpr double kExcessOfJump = 1.5;
constexpr double kJump = 2.2;
/// Past this, a sound copy is no nearer than a broken one.
constexpr double kMostTellingError = 0.5;
/// That of half precision lies below this, and that of any quantised type above.
constexpr double kFineNoise = 0.005;

/// With fewer, a median follows the touchy first token, and a wrong RoPE has little to act on.
constexpr size_t kFewestTokens = 8;

Agreement notJudged(std::string reason) {
  return {.reason = std::move(reason)};
}

bool isFinite(const Prediction& prediction) {
  return !prediction.top.empty();
}

class AgreementJudge {
public:
  AgreementJudge(const ModelRun& run, const ModelRun& reference, const DtypeNoise& noise)
      : run_(run), reference_(reference), layers_(run.errors.layers), noise_(noise) {
    // What one layer brings in stays in the stream.
    for (size_t layer = 0; layer < layers_.size(); ++layer)
      noiseSoFar_.push_back(
          std::max(layer == 0 ? noise.embedding : noiseSoFar_.back(), noise.ofLayer(layer)));
  }

  Agreement judge() const {
    if (!std::ranges::all_of(reference_.predictions, isFinite))
      return notJudged("the model that it is compared with gives NaN or Inf");
    if (!std::ranges::all_of(run_.predictions, isFinite)) return onNotFinite();
    if (run_.predictions.size() < kFewestTokens)
      return notJudged(fmt::format("a verdict needs at least {} tokens", kFewestTokens));
    if (!noise_.unknownDtype.empty())
      return notJudged(fmt::format("how much {} costs is not known", noise_.unknownDtype));

    Agreement agreement = judgeErrors();
    for (int layer = 0; layer < std::ssize(layers_); ++layer) {
      agreement.usualErrors.push_back(usualAfter(layer));
      agreement.usualUpdateErrors.push_back(kUpdateAtMost * noiseSoFar_[layer]);
    }
    return agreement;
  }

private:
  Agreement judgeErrors() const {
    if (auto fault = onOneToken()) return *std::move(fault);
    if (const auto layer = firstDivergence()) return onDivergenceIn(*layer);
    if (auto fault = onLogits()) return *std::move(fault);
    if (std::string doubt = firstDoubt(); !doubt.empty()) return notJudged(std::move(doubt));
    Agreement agreement{.kind = Agreement::Kind::Agrees, .reason = "it is as near as its dtypes allow"};
    if (noiseSoFar_.empty() || noiseSoFar_.back() <= kFineNoise) return agreement;
    agreement.caveat = fmt::format("a layer that is under {:.0f}% wrong would pass",
                                   100 * kUpdateAtMost * noiseSoFar_.back());
    return agreement;
  }

  double usualAfter(int layer) const {
    return noiseSoFar_[layer] *
           std::min(kStreamAfterFirstLayer + kStreamGrowthByLayer * layer, kStreamAtMost);
  }

  bool embeddingsDiffer() const { return run_.errors.embedding > kEmbeddingAtMost * noise_.embedding; }

  /// Engines may scale the embedding in different places, and what the first layer adds is then no measure.
  double updateErrorOf(int layer) const {
    return layer == 0 && embeddingsDiffer() ? 0 : layers_[layer].whole.update;
  }

  double excessOf(int layer) const {
    const StepError& error = layers_[layer].whole;
    return std::max(std::max(error.stream, error.lateStream / kLateOverAll) / usualAfter(layer),
                    updateErrorOf(layer) / (kUpdateAtMost * noiseSoFar_[layer]));
  }

  /// Whether its update is far more wrong than that of any layer before it.
  bool isSuddenAt(int layer) const {
    // The first layers' updates are large beside their inputs, so sound errors too grow quickly there.
    constexpr int kEarlyLayers = 3;
    double before = 0;
    for (int earlier = 0; earlier < layer; ++earlier) before = std::max(before, updateErrorOf(earlier));
    return layer > 0 && updateErrorOf(layer) > (layer < kEarlyLayers ? 2 * kJump : kJump) * before;
  }

  std::optional<int> firstDivergence() const {
    for (int layer = 0; layer < std::ssize(layers_); ++layer) {
      if (excessOf(layer) > kExcessOfJump && isSuddenAt(layer)) return layer;
      if (excessOf(layer) <= kClearExcess) continue;
      int first = layer;
      while (first > 0 && excessOf(first - 1) > 1) --first;
      return first;
    }
    return std::nullopt;
  }

  /// The halves count only if they agreed in every earlier layer, since the engines may mean other things by
  /// them.
  Place placeWithin(int layer) const {
    if (layer == 0 && embeddingsDiffer()) return Place::Embedding;
    double usualOfAttention = kUpdateAtMost * noiseSoFar_[layer];
    for (int earlier = 0; earlier < layer; ++earlier) {
      const std::optional<StepError>& attention = layers_[earlier].attention;
      if (attention && attention->stream > kClearExcess * usualAfter(earlier)) return Place::Layer;
      if (attention) usualOfAttention = std::max(usualOfAttention, attention->update);
    }
    const std::optional<StepError>& attention = layers_[layer].attention;
    if (!attention) return Place::Layer;
    const double excess =
        std::max(attention->update / usualOfAttention,
                 std::max(attention->stream, attention->lateStream / kLateOverAll) / usualAfter(layer));
    if (excess > kExcessOfJump) return Place::Attention;
    return excess <= 1 && excessOf(layer) > kExcessOfJump ? Place::FeedForward : Place::Layer;
  }

  Agreement onDivergenceIn(int layer) const {
    const Place place = placeWithin(layer);
    std::string where = fmt::format("layer {}", layer);
    if (place == Place::Embedding) where = "the embedding";
    if (place == Place::Attention) where += "'s attention";
    if (place == Place::FeedForward) where += "'s feed-forward part";
    const auto isUsualOverAll = [&](int each) { return layers_[each].whole.stream <= usualAfter(each); };
    const bool isOnlyLate =
        std::ranges::all_of(std::views::iota(0, static_cast<int>(layers_.size())), isUsualOverAll) &&
        layers_[layer].whole.lateStream > kLateOverAll * usualAfter(layer);
    const bool isGradual = layer > 0 && !isSuddenAt(layer);
    std::string reason =
        (isGradual ? "they drift apart, which first shows in " : "they first diverge in ") + where;
    if (isOnlyLate) reason += ", and only late in the text";
    return {Agreement::Kind::Differs, place, layer, std::nullopt, std::move(reason)};
  }

  Agreement onNotFinite() const {
    const std::vector<double>& largest = run_.largestActivations;
    const auto first = std::ranges::find_if(largest, [](double each) { return !std::isfinite(each); });
    if (first == largest.end())
      return {.kind = Agreement::Kind::Differs, .reason = "its logits have NaN or Inf"};
    const auto layer = static_cast<int>(first - largest.begin());
    return {Agreement::Kind::Differs, Place::Layer, layer, std::nullopt,
            fmt::format("NaN or Inf arises in layer {}", layer)};
  }

  /// A median hides one token's row, but rounding cannot change any row of the embedding much.
  std::optional<Agreement> onOneToken() const {
    constexpr double kLeastError = 0.05;
    const std::optional<TokenError>& worst = run_.errors.worstEmbedded;
    if (!worst || embeddingsDiffer() || worst->error <= std::max(kLeastError, kClearExcess * usualAfter(0)))
      return std::nullopt;
    return Agreement{
        Agreement::Kind::Differs, Place::Embedding, 0, worst->position,
        fmt::format("they first diverge in the embedding of the token at position {}", worst->position)};
  }

  double medianOf(double Prediction::* measure) const {
    std::vector<double> values(run_.predictions.size());
    std::ranges::transform(run_.predictions, values.begin(), measure);
    return medianError(std::move(values));
  }

  double excessOfLogits() const {
    const double ofStream = layers_.empty() ? 0 : layers_.back().whole.stream;
    return medianOf(&Prediction::logitError) /
           (kLogitsOverStream * std::max(ofStream, kStreamAtMost * noise_.largest()));
  }

  std::optional<Agreement> onLogits() const {
    // Noise scatters the logits, and hardly stretches them.
    constexpr double kLeastStretch = 0.1;
    constexpr double kShareOfError = 0.7;
    const double scale = medianOf(&Prediction::logitScale);
    const bool isScaled =
        std::abs(scale - 1) > std::max(kLeastStretch, kShareOfError * medianOf(&Prediction::logitError));
    if (!isScaled && excessOfLogits() <= kClearExcess) return std::nullopt;
    if (layers_.empty())
      return Agreement{.kind = Agreement::Kind::Differs,
                       .reason = "their logits differ, and their layers could not be compared"};
    if (largestExcess() > 1)
      return Agreement{.kind = Agreement::Kind::Differs,
                       .reason = "their logits differ, and no one layer stands out"};
    const std::string stretch =
        isScaled ? fmt::format(", where the logits become {} times as large", rounded(scale, 2)) : "";
    return Agreement{.kind = Agreement::Kind::Differs,
                     .place = Place::Head,
                     .reason = "they first diverge after the last layer" + stretch};
  }

  double largestExcess() const {
    double largest = 0;
    for (int layer = 0; layer < std::ssize(layers_); ++layer) largest = std::max(largest, excessOf(layer));
    return largest;
  }

  /// Why they cannot be said to agree, though no fault is clear. Empty if they can.
  std::string firstDoubt() const {
    const double noise = noise_.largest();
    if (const double excess = std::max(largestExcess(), excessOfLogits()); excess > 1)
      return fmt::format(
          "the errors are up to {:.0f}% above the usual, which may be a fault or a sensitive model",
          std::ceil(100 * (excess - 1)));
    if (layers_.empty() && noise > kFineNoise)
      return "their layers could not be compared, and the logits alone cannot tell a fault from a coarse "
             "dtype";
    if (std::ranges::any_of(layers_,
                            [](const LayerError& layer) { return layer.whole.stream > kMostTellingError; }))
      return "its dtypes are so coarse that a fault would look the same";
    // With nothing before it, the first token is touchy even in a sound copy.
    const double most = std::ranges::max(std::span(run_.predictions).subspan(1), {}, &Prediction::kl).kl;
    if (run_.meanKl > kMeanKlAtMost * noise * noise + kRoundingOfKl ||
        most > kOneKlAtMost * noise * noise + kRoundingOfKl)
      return fmt::format("most tokens agree, but some answers differ more than usual, up to a KL of {}",
                         rounded(most, 2));
    if (const auto id = likelyTokenThatItLacks())
      return fmt::format("it lacks the token {}, which the other model would use", *id);
    return {};
  }

  /// KL leaves such tokens out, since vocabularies are often padded.
  std::optional<TokenId> likelyTokenThatItLacks() const {
    constexpr double kLeastLikely = 0.01;
    for (const Prediction& prediction : reference_.predictions)
      for (const LikelyToken& token : prediction.top)
        if (token.id >= run_.vocabulary && token.probability > kLeastLikely) return token.id;
    return std::nullopt;
  }

  const ModelRun& run_;
  const ModelRun& reference_;
  const std::vector<LayerError>& layers_;
  const DtypeNoise& noise_;
  std::vector<double> noiseSoFar_;
};

}  // namespace

Agreement agreementOf(const ModelRun& run, const ModelRun& reference) {
  const DtypeNoise noise = DtypeNoise::between(run, reference);
  return AgreementJudge(run, reference, noise).judge();
}

}  // namespace loupe
