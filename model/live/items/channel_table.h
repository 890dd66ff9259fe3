#pragma once

#include "model/answers/health/tensor_axes.h"
#include "model/live/items/table_model.h"
#include "model/live/session/cached_tensor.h"

namespace loupe {

/// The rows, or the columns, of a plane, with all that is told of each.
struct ChannelTable {
  enum Column : uint8_t {
    kIndex,
    kToken,
    kRms,
    kOverMedian,
    kMean,
    kLargest,
    kFromMean,
    kImportance,
    kShare,
    kNotFinite
  };

  /// Measures them, and so is for workers. `importance` has a number for each channel, or none.
  static ChannelTable measure(const CachedTensor& subject, const Plane& plane, Plane::Lines lines,
                              const TensorAxes& axes, std::vector<double> importance, const Work& work);
  static QStringList headings();

  std::shared_ptr<const Channels> channels;
  /// Null unless they are tokens.
  std::shared_ptr<const Tokenizer> tokenizer;
  /// Each token's distance from the mean of them all.
  std::shared_ptr<const std::vector<double>> distances;
  std::vector<double> importance;
  /// For each, its part of the sum of squares, with the importance as weights.
  std::vector<double> shares;
  double medianRms = 0;
  /// How many have a value that is not zero, are outliers, lie at the mean, and have a NaN or an infinity.
  int64_t nonZero = 0;
  int64_t outliers = 0;
  int64_t atMean = 0;
  int64_t damaged = 0;

  /// An outlier's RMS is more than so many times the median.
  static constexpr double kOutlierFactor = 4;

  bool has(Column column) const;
  /// NaN where there is none.
  double numberAt(int64_t channel, Column column) const;
  TableModel::Cell cellAt(int64_t channel, Column column) const;
};

}  // namespace loupe
