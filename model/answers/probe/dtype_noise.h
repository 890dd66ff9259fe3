#pragma once

#include "model/answers/probe/engines.h"

namespace loupe {

inline constexpr double kNoiseOfBf16 = 0.002;

/// The relative error that rounding brings into each part of a model when an engine runs it.
struct DtypeNoise {
  double embedding = 0;
  std::vector<double> layers;
  /// Of the weight that gives the logits.
  double head = 0;
  /// Set if the cost of some weight's dtype is not known: that dtype.
  std::string unknownDtype;

  static DtypeNoise of(const Model& model, const Engine& engine);
  /// That between two models.
  DtypeNoise with(const DtypeNoise& other) const;
  DtypeNoise atLeast(double least) const;
  /// For a layer that it does not know, that of the noisiest.
  double ofLayer(size_t layer) const;
};

}  // namespace loupe
