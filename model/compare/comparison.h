#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/compare/difference.h"
#include "model/compare/side_file_differences.h"
#include "model/families/transform.h"
#include "model/tensor/checkpoint.h"

namespace loupe {

enum class PairStatus : uint8_t {
  Identical,
  Close,
  Changed,
  SameShape,
  OtherShape,
  OtherDType,
  OnlyA,
  OnlyB,
  Explained,
  Unreadable
};

/// As JSON spells it.
std::string_view statusName(PairStatus status);
/// As people read it.
std::string_view statusText(PairStatus status);
/// Whether it makes the two checkpoints count as different.
bool isDifference(PairStatus status);

struct PairSide {
  /// Into the comparison's checkpoint. Null if the other side has no partner.
  const TensorInfo* tensor = nullptr;
  std::vector<Transform> transforms;

  /// After the transforms.
  Shape shape() const;
  /// Printable, with the part that is selected: "ffn_up_exps.weight[3]". Empty with no tensor.
  std::string label() const;
};

struct Pair {
  std::array<PairSide, 2> sides;
  /// SameShape until the values have been measured.
  PairStatus status = PairStatus::SameShape;
  std::string hint;
  /// For an output head with no partner: the embedding beside it, of which it may be a copy.
  const TensorInfo* tiedTo = nullptr;
  /// Whether the status or the measures still wait for the values.
  bool pending = false;
  std::optional<Difference> difference;
  /// The relative RMSE that the two dtypes normally cost. Nothing if they are the same plain one.
  std::optional<double> usualError;
  /// Says why the error stands out, if it does.
  std::string suspicion;

  bool hasBothSides() const { return sides[kA].tensor != nullptr && sides[kB].tensor != nullptr; }
  /// A's, unless there is only B.
  const PairSide& mainSide() const { return sides[kA].tensor ? sides[kA] : sides[kB]; }
  /// The relative RMSE, or 0 if there is none.
  double error() const { return difference ? difference->relativeRmse() : 0; }
  std::vector<std::string> transformTexts() const;
  /// Those of its tensors: "B: packed, not decoded".
  std::string caveat() const;
  /// The caveat, the hint and the suspicion.
  std::string remarks() const;
};

struct CompareOptions {
  std::optional<double> absoluteTolerance;
  std::optional<double> largestRelativeRmse;
  /// Dtypes, and dimensions of size 1, must agree too.
  bool strict = false;
  bool headersOnly = false;
  bool appliesTransforms = true;
  /// Packed weights count as the values that they stand for.
  bool unpacks = false;
  /// The user's own, as the text of a map file.
  std::string rules;
};

struct Comparison {
  ModelPair models;
  /// Stored or unpacked, as the options say.
  std::array<CheckpointPtr, 2> checkpoints;
  CompareOptions options;
  std::string builtInRules;
  HeadCounts headCounts;
  std::vector<Pair> pairs;
  std::vector<MetadataDifference> metadata;
  SideFileDifferences sideFiles;

  /// `metadata` and `sideFiles`. Those that both sides have come first.
  std::vector<MetadataDifference> differingKeys() const;
  /// "142 identical, 4 changed, 1 only in B"
  std::string headline() const;
};

}  // namespace loupe
