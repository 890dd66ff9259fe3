#pragma once

#include <functional>

#include "model/answers/analysis/statistics.h"

namespace loupe {

inline constexpr int kDefaultSingularValues = 64;
inline constexpr int kMostSingularValues = 512;

struct Spectrum {
  /// Largest first. All of them if it is exact, and otherwise those that were asked for.
  std::vector<double> values;
  /// Whether they come from the whole Gram matrix. If not, they are from an iteration, and a little low.
  bool isExact = true;
  /// False if the iteration ended at its limit of memory, while the values were still rising.
  bool hasSettled = true;
  /// The root of the sum of the squares of all singular values.
  double norm = 0;

  /// Nothing for a matrix of zeros.
  std::optional<double> stableRank() const;
  /// How many values hold that share of the sum of squares. Nothing if those here do not.
  std::optional<int64_t> rankHolding(double share) const;
  /// After how many values they fall most steeply, if that is a cliff, such as an update of low rank has.
  std::optional<int64_t> cliff() const;
};

/// Gets the values that an iteration has reached so far. The largest settle first.
using ShowEstimate = std::function<void(const Spectrum&)>;

/// Of the tensor as a matrix, with its first axis as the rows. The statistics are the tensor's own. Throws an
/// Error if a value is complex or not finite.
Spectrum computeSpectrum(const Tensor& tensor, const Statistics& statistics, int wanted, const Work& work,
                         const ShowEstimate& showEstimate = {});

}  // namespace loupe
