#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/answers/compare/difference.h"
#include "model/answers/compare/side_file_differences.h"
#include "model/base/tensor/checkpoint.h"
#include "model/meaning/families/family.h"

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

enum class PairedBy : uint8_t { Nothing, Name, OwnRule, Family, Values };

/// As JSON spells it. Empty for Nothing.
std::string_view nameOf(PairedBy by);

struct PairSide {
  /// Into the comparison's checkpoint. Null if the other side has no partner.
  const TensorInfo* tensor = nullptr;
  Transforms transforms;

  /// After the transforms.
  Shape shape() const;
  /// Printable, with the part that is selected: "ffn_up_exps.weight[3]". Empty with no tensor.
  std::string label() const;
};

struct Pair {
  std::array<PairSide, 2> sides;
  /// SameShape until the values have been measured.
  PairStatus status = PairStatus::SameShape;
  PairedBy pairedBy = PairedBy::Nothing;
  /// Whether it rests on a guess at the names, or lacks a step of its rule.
  bool isUnsure = false;
  std::string hint;
  /// A known mistake that accounts for the difference, as it follows "was": "not permuted".
  std::string mistake;
  /// The source whose values the converted side holds in place of its own.
  const TensorInfo* mistakenFor = nullptr;
  /// For an output head with no partner: the embedding beside it, of which it may be a copy.
  const TensorInfo* tiedTo = nullptr;
  /// Whether the status or the measures still wait for the values.
  bool pending = false;
  std::optional<Difference> difference;
  /// The relative RMSE that the two dtypes normally cost. Nothing if they are the same plain one.
  std::optional<double> usualError;
  /// In dumps of activations: the error of the coarsest type that a side's values fit, by a sample of them.
  double rounding = 0;
  /// The relative RMSE with each input column weighted by its importance, if that is known.
  std::optional<double> weightedError;
  /// Whether the other pairs of its dtypes show that those cost nothing here.
  bool shouldBeExact = false;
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
  /// The remarks, whether it was inferred, and the transforms, in a line.
  std::string notes() const;
  /// Whether a transform rounds the values.
  bool isCalculated() const;
};

class Importance;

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
  /// What names and rules leave is paired by its values.
  bool infers = true;
  /// Stands beside the GGUF model, as a part of its side.
  ModelPtr projector;
  std::shared_ptr<const Importance> importance;
  /// Dumps of activations ran in the order in which their files were written.
  bool ordersByTime = false;
};

/// How the error between two dumps of activations grows as the model runs.
struct Divergence {
  enum class Order : uint8_t { Stored, Names, FileTimes };

  Order order = Order::Names;
  /// The numbers of the pairs that could be measured, as they ran.
  std::vector<int> pairs;
  /// That of the first whose error jumps.
  std::optional<int> jump;
  /// The largest error before the jump, or of all if there is none.
  double calmError = 0;
  /// As much as rounding may come to.
  double harmlessError = 0;
};

/// The head counts that the converted side states. Zero where it does not.
struct HeadCounts {
  int64_t heads = 0;
  int64_t keyValueHeads = 0;
};

struct Comparison {
  ModelPair models;
  /// Stored or unpacked, as the options say.
  std::array<CheckpointPtr, 2> checkpoints;
  CompareOptions options;
  /// The side that the other may have been made from: B only if A alone is GGUF, or an ONNX export.
  size_t source = kA;
  /// The converted side's architecture or a diffusion model's family, if the rules of its family have paired
  /// anything.
  std::string family;
  std::string builtInRules;
  HeadCounts headCounts;
  /// Whether tensors of the source belong in a file that is not being compared, such as a projector.
  bool lacksAPart = false;
  /// "B has nothing for vae", where a part of a diffusion model was left out of the comparison.
  std::vector<std::string> omissions;
  /// What is wrong with the names in a diffusion model, though each tensor has found its partner.
  std::vector<std::string> layoutFaults;
  /// Whether pairing by values gave up at its limit.
  bool reachedLimit = false;
  /// Whether pairs have been left out on request.
  bool isPartial = false;
  /// Whether the sides are taken for dumps of activations, rather than weights.
  bool isOfDumps = false;
  std::vector<Pair> pairs;
  std::vector<MetadataDifference> metadata;
  SideFileDifferences sideFiles;
  /// Set for two dumps of activations, once they are measured.
  std::optional<Divergence> divergence;

  /// Whether an ONNX model stands against the checkpoint that it may have been exported from.
  bool isOnnxExport() const { return checkpoints[converted()]->isOnnx() && !checkpoints[source]->isOnnx(); }
  size_t converted() const { return 1 - source; }
  /// Whether just one side is GGUF.
  bool crossesFormats() const { return checkpoints[kA]->isGguf() != checkpoints[kB]->isGguf(); }
  /// `metadata` and `sideFiles`: those that may affect the output, or else those that only describe the
  /// files. Those that both sides have come first.
  std::vector<MetadataDifference> differingKeys(bool describing = false) const;
  /// "142 identical, 4 changed, 1 only in B"
  std::string counts() const;
};

}  // namespace loupe
