#pragma once

#include "model/answers/compare/results/comparison.h"
#include "model/answers/probe/layer_errors.h"
#include "model/answers/probe/predictions.h"

namespace loupe {

/// Whether a model gives the answers of the reference. docs/running.md has the rules.
struct Agreement {
  enum class Kind : uint8_t { Agrees, Differs, Refused, NotJudged };
  /// Where they first diverge.
  enum class Place : uint8_t { Unknown, Embedding, Layer, Attention, FeedForward, Head };

  Kind kind = Kind::NotJudged;
  Place place = Place::Unknown;
  /// Set unless the place is Unknown or Head.
  std::optional<int> layer;
  /// Set if it is just one token that is embedded otherwise.
  std::optional<int64_t> position;
  /// It says what decided the kind: "they first diverge in layer 17's attention".
  std::string reason;
  /// Of an agreement: how large a fault the dtypes would hide. It may be empty.
  std::string caveat;
  /// For each layer, about the most error that rounding leaves after it. Empty if that is not known.
  std::vector<double> usualErrors;
  /// The same for what the layer adds to the stream.
  std::vector<double> usualUpdateErrors;

  /// The step of the probe's files that shows that layer best.
  std::string stepOf(int shownLayer) const;
  /// As JSON spells it. Empty for NotJudged.
  std::string_view name() const;
};

/// What one model made of the tokens.
struct ModelRun {
  ModelPtr model;
  Engine engine;
  ProbeEnd end;
  /// Where its activations are.
  Path folder;
  /// Empty if it has not run.
  std::vector<Prediction> predictions;
  int64_t vocabulary = 0;
  std::vector<double> largestActivations;
  std::vector<Finding> findings;

  /// The rest is set against the reference, unless this is the reference or either has not run.
  std::optional<double> meanKl;
  /// The share of positions at which both have the same top token.
  std::optional<double> sameTop;
  LayerErrors errors;
  Agreement agreement;

  bool hasRun() const { return !predictions.empty(); }
  /// "88.2%". Empty if it was not measured.
  std::string sameTopText() const;
  /// "mean KL 0.058, the same top token at 88% of 256 positions". Empty if there are no such measures.
  std::string measuresText() const;
  /// "Differs: they first diverge in layer 17's attention"
  std::string title() const;
  /// Both.
  std::string headline() const;
};

/// For the account of their comparison.
Outputs outputsOf(const ModelRun& run, const ModelRun& reference);

inline constexpr double kLargestF16 = 65504;

}  // namespace loupe
