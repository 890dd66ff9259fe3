#pragma once

#include "model/answers/compare/results/comparison.h"
#include "model/answers/health/adapter_fit.h"

namespace loupe {

enum class MergeVerdict : uint8_t { Correct, NotMerged, Twice, OtherFactor, Unclear };

/// With a smaller share of its update left after rounding, a merge is not called correct without a word on
/// that.
inline constexpr double kLeastSurvival = 0.9;

/// What became of one of an adapter's targets in a merged model.
struct TargetMerge {
  std::string module;
  std::string baseName;
  MergeVerdict verdict = MergeVerdict::Unclear;
  /// The multiple of the update that best fits merged - base.
  std::optional<double> factor;
  /// The multiple that was added before the sum was rounded to the merged dtype. The verdict rests on it.
  std::optional<double> appliedFactor;
  /// How far that may be off.
  double tolerance = 0;
  /// What `factor` leaves unexplained, over the size of the update.
  std::optional<double> leftover;
  /// The sum of the squares of merged - base.
  std::optional<double> squaredChange;
  /// The same for the update.
  double squaredUpdate = 0;
  /// The values that the update is to change, and those of them that are still the base's.
  int64_t targetedValues = 0;
  int64_t unchangedValues = 0;
  /// The narrowest that the merged weight has been in.
  std::string mergedDtype;
  /// The error of that dtype, if the weight was saved in a wider one.
  double hiddenRounding = 0;
  /// More is left over than the dtypes explain.
  bool differsOtherwise = false;
  /// Why the verdict is unclear, if it is.
  std::string obstacle;

  /// "merged with factor 0.5"
  std::string text(bool withReason = true) const;
  bool isWrong() const {
    return verdict != MergeVerdict::Unclear && (verdict != MergeVerdict::Correct || differsOtherwise);
  }
};

struct MergeReport {
  /// What rounding left of the updates that were added once. A float swallows a change that is less than half
  /// the way to its neighbour.
  struct Survival {
    double share = 1;
    double unchangedShare = 0;
    std::string dtype;

    bool isPoor() const { return share < kLeastSurvival; }
  };

  /// For each of the adapter's targets, then for each tensor that it replaces whole.
  std::vector<TargetMerge> targets;
  /// Of the tensors that the adapter leaves alone, those that differ by more than their dtypes explain.
  int64_t otherDifferences = 0;
  /// Those of the comparison.
  std::vector<std::string> omissions;
  /// Set if the adapter names a base that is not the one of the comparison.
  std::optional<NamedBase> otherNamedBase;

  /// "merged correctly", or "12 merged correctly, 2 not merged; 1 other tensor differs"
  std::string headline(bool withReason = true) const;
  /// Sentences on what the headline means, and what to do. Empty if it needs none.
  std::string advice() const;
  /// Whether each update was added once, and nothing else changed.
  bool isCorrect() const;
  /// Nothing unless some target was merged correctly.
  std::optional<Survival> survival() const;
};

/// As JSON spells it.
std::string_view nameOf(MergeVerdict verdict);

/// The comparison is of the base, as A, and the merged model, and has been measured. All three are unpacked.
MergeReport checkMerge(const Examination& adapter, const AdapterFit& fit, const Comparison& comparison,
                       const Work& work);

}  // namespace loupe
