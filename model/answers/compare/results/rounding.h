#pragma once

#include <optional>
#include <span>

#include "model/base/tensor/region.h"

/// Whether one tensor is the rounding of another, place by place. An error over the whole tensor hides a
/// zeroed row among many sound ones, and any change that is smaller than the error of rounding.
namespace loupe {

/// Every dtype that keeps order gives at least this many neighbours one scale. So they keep it through
/// several quantisings too.
inline constexpr int64_t kOrderGroup = 16;

/// What rounding between two dtypes can do. The errors are relative RMSEs.
struct RoundingRule {
  /// How many neighbours are judged together. A large weight among them coarsens the others.
  int64_t blockValues = 32;
  /// A block with a larger error is looked at closely.
  double suspectError = 0;
  /// A block or a row with a larger error is damaged, whatever else holds.
  double mostBlockError = 0;
  double mostRowError = 0;
  /// A suspect block that is no more like its source than this is damaged too.
  double leastCosine = 0;
  /// The RMS of an error that is sound however small the values are, since a scale cannot be any smaller.
  double floor = 0;
  /// Whether a larger weight never becomes smaller than its neighbour.
  bool keepsOrder = false;
  /// Whether the quantiser may have given up some values for others, as it does by an importance matrix.
  bool mayClip = false;
  /// Whether the source is the coarser side, so that errors are relative to the other.
  bool isReversed = false;
};

/// Rows are numbered through all axes but the last.
struct Damage {
  /// In the blocks and rows that are beyond the rule.
  int64_t values = 0;
  /// Those of them in blocks that are all zeros.
  int64_t zeros = 0;
  /// Those in blocks where values have changed places.
  int64_t reordered = 0;
  int64_t rows = 0;
  int64_t firstRow = 0;
  int64_t lastRow = 0;

  void merge(const Damage& later);
  bool isZeros() const { return values > 0 && 10 * zeros >= 9 * values; }
};

/// The mean over some blocks of the factor that best turns each into its rounding. Each block counts alike,
/// so that an outlier which was clipped does not decide.
struct BlockFactors {
  double sum = 0;
  int64_t blocks = 0;

  double mean() const { return blocks > 0 ? sum / static_cast<double>(blocks) : 1; }
};

struct RowFactor {
  double factor = 1;
  int64_t row = 0;
};

struct RoundingSurvey {
  /// Of the rule that it went by.
  bool mayClip = false;
  Damage damage;
  /// Of the sample of groups outside the damage, and of those in which two values have changed places.
  int64_t groups = 0;
  int64_t reversedGroups = 0;
  BlockFactors factors;
  /// Among the rows that are long enough to tell.
  std::optional<RowFactor> lowestRow;
  std::optional<RowFactor> highestRow;

  void merge(const RoundingSurvey& later);
  double reversedShare() const { return groups > 0 ? static_cast<double>(reversedGroups) / groups : 0; }
};

/// Surveys the tiles of one tensor. A thread needs one of its own.
class RoundingSurveyor {
public:
  RoundingSurveyor(const RoundingRule& rule, Shape shape);

  RoundingSurvey survey(const Region& tile, std::span<const float> source, std::span<const float> converted);

  struct BlockSums {
    float error;
    float source;
    float converted;
  };

private:
  /// The part of one row that lies in a tile.
  struct Run {
    int64_t row;
    int64_t firstColumn;
    std::span<const float> source;
    std::span<const float> converted;
  };

  void judgeBlocks(const Run& run, RoundingSurvey& found);
  /// Whether a block whose error is suspect is damaged. If so, it is added.
  bool addIfDamaged(const Run& run, int64_t block, Damage& damage) const;
  void sampleOrder(const Run& run, RoundingSurvey& found) const;
  int64_t rowAt(const Region& tile, int64_t run) const;

  RoundingRule rule_;
  Shape shape_;
  int64_t groupStride_;
  std::vector<BlockSums> sums_;
  /// In the current run, in order.
  std::vector<int64_t> damagedBlocks_;
};

/// The sums of squares in each block, of which the last may be short.
void sumBlocks(std::span<const float> source, std::span<const float> converted, size_t blockValues,
               std::span<RoundingSurveyor::BlockSums> sums);
/// Whether a value is below another in the source, and above it in the copy. Each has `kOrderGroup` values.
bool hasReversal(const float* source, const float* converted);

}  // namespace loupe
