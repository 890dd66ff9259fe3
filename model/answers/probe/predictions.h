#pragma once

#include "model/answers/probe/probe_files.h"

namespace loupe {

struct LikelyToken {
  TokenId id = 0;
  double probability = 0;
};

/// What a model expects after one token. Its numbers are NaN if its logits are not all numbers.
struct Prediction {
  /// The five likeliest, in that order.
  std::vector<LikelyToken> top;
  /// Of the token that does follow. Nothing after the last.
  std::optional<double> logProbabilityOfNext;
  /// The rest is set against the reference: KL(reference ‖ this) in nats.
  double kl = 0;
  /// The relative error of the logits, less their means.
  double logitError = 0;
  /// How widely they spread, over how widely the reference's do.
  double logitScale = 1;
};

/// One for each token. `reference` may be null. Of its vocabulary, only the part that this one has counts.
std::vector<Prediction> predictionsFrom(const TensorPtr& logits, const TensorPtr& reference,
                                        const TokenIds& ids, const Work& work);

/// Nothing for a single token.
std::optional<double> perplexityOf(std::span<const Prediction> predictions);

}  // namespace loupe
