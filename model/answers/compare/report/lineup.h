#pragma once

#include "model/answers/compare/judge/verdict.h"

namespace loupe {

/// One of several copies of a model, as its comparison with the source has found it.
struct LineupEntry {
  int64_t bytes = 0;
  double bitsPerWeight = 0;
  /// Only a sound copy can be the best, or beat another.
  bool isSound = false;
  std::optional<double> error;
  std::optional<double> weightedError;
  std::optional<double> meanKl;
  std::optional<double> sameTop;
};

/// Ranks copies by size and by the most telling measure that all the sound ones have.
class Lineup {
public:
  enum class Measure : uint8_t { Error, WeightedError, Kl };

  explicit Lineup(std::vector<LineupEntry> entries = {});

  const std::vector<LineupEntry>& entries() const { return entries_; }
  Measure measure() const { return measure_; }
  /// By that measure. Less is better.
  std::optional<double> lossOf(size_t entry) const;
  /// The best of those that are no larger and no worse, and not its equal.
  std::optional<size_t> betterThan(size_t entry) const;
  /// Of those that take at most that much.
  std::optional<size_t> bestWithin(int64_t bytes) const;

private:
  std::vector<LineupEntry> entries_;
  Measure measure_ = Measure::Error;
};

/// Over all its tensors.
double bitsPerWeightOf(const Checkpoint& checkpoint);
/// The positions of the largest set that may be one model in several precisions: they have about as many
/// parameters, in three or more sizes. Empty if there is no such set.
std::vector<size_t> likelyCopiesAmong(std::span<const Totals> totals);

}  // namespace loupe
