#pragma once

#include <span>

#include "model/meaning/families/transform.h"

namespace loupe {

/// Values of a source, and those of a target that they may have become, in groups such as the windows of
/// lines.
struct PairedSamples {
  std::span<const float> source;
  std::span<const float> target;
  size_t groupSize = 1;
  /// Judges by the typical group and not by the worst, so that damage to a part does not count.
  bool ignoresDamage = false;
};

/// The arithmetic, if any, that leads from the one to the other, and the relative error that it leaves.
struct Fit {
  std::optional<Transform> change;
  double error = 0;
};

/// An error that is only the rounding of floats.
inline constexpr double kExactError = 2e-6;

double errorAfter(const std::optional<Transform>& change, const PairedSamples& samples);
/// The simplest that is about as good as any.
Fit bestFit(const PairedSamples& samples);
/// The same fit, with its factor or offset rounded to as few digits as still fit the samples.
Fit withRoundNumber(Fit fit, const PairedSamples& samples);

bool isConstant(std::span<const float> values);

}  // namespace loupe
