#pragma once

#include "model/answers/probe/probe_files.h"

namespace loupe {

/// Each error is the median over the tokens of a relative error. Over a whole tensor, one token's massive
/// activations would hide the rest. A token that has NaN or Inf counts as infinitely wrong.
struct StepError {
  /// Of the residual stream after the step.
  double stream = 0;
  /// Of what the step added to the stream.
  double update = 0;
  /// Of the stream in the last eighth of the tokens. A wrong window or RoPE scaling may show only there.
  double lateStream = 0;
};

struct LayerError {
  StepError whole;
  /// Set if both engines give the stream between the two halves.
  std::optional<StepError> attention;
};

struct TokenError {
  int64_t position = 0;
  double error = 0;
};

struct LayerErrors {
  std::optional<double> embedding;
  /// The token that is most wrong both in the embedding and after the first layer, with the lesser of the two
  /// errors.
  std::optional<TokenError> worstEmbedded;
  /// Empty unless both have as many layers, of one width.
  std::vector<LayerError> layers;
};

LayerErrors layerErrorsOf(const ProbeFiles& reference, const ProbeFiles& other, const Work& work);

/// For each layer, the largest magnitude in the stream. It is NaN if a value is.
std::vector<double> largestActivationsOf(const ProbeFiles& files, const Work& work);

/// NaN counts as infinity.
double medianError(std::vector<double> errors);

}  // namespace loupe
