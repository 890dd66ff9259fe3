#pragma once

#include "model/answers/probe/model_run.h"

namespace loupe {

/// The relative error that rounding brings into each part of a model when an engine runs it.
struct DtypeNoise {
  double embedding = 0;
  std::vector<double> layers;
  /// Of the weight that gives the logits.
  double head = 0;
  /// Set if the cost of some weight's dtype is not known: that dtype.
  std::string unknownDtype;

  /// That of both together. `run` must have been measured against the reference.
  static DtypeNoise between(const ModelRun& run, const ModelRun& reference);
  /// For a layer that it does not know, that of the noisiest.
  double ofLayer(size_t layer) const;
  double largest() const;
};

}  // namespace loupe
