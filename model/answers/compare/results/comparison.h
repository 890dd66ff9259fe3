#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/answers/compare/results/pair.h"
#include "model/answers/compare/settings/side_file_differences.h"
#include "model/base/tensor/checkpoint.h"
#include "model/meaning/families/family.h"

namespace loupe {

class Importance;

/// What came of running both models.
struct Outputs {
  Standing standing = Standing::Unchecked;
  /// Whether one ran, and the other's engine refused it.
  bool isOneRefused = false;
  /// "they first part in layer 17's attention"
  std::string reason;
  /// "mean KL 0.058, the same top token at 88% of 256 positions"
  std::string measures;
  /// The name of the activations in which they first part. It may be empty.
  std::string firstWrongStep;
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
  /// What names and rules leave is paired by its values.
  bool infers = true;
  /// Stands beside the GGUF model, as a part of its side.
  ModelPtr projector;
  std::shared_ptr<const Importance> importance;
  /// Dumps of activations ran in the order in which their files were written.
  bool ordersByTime = false;
  /// Set if they are the activations of a run. It has judged them token by token, which is better.
  std::optional<Outputs> judgedRun;
};

/// How the error between two dumps of activations grows as the model runs.
struct Divergence {
  enum class Order : uint8_t { Stored, Names, FileTimes };

  Order order = Order::Names;
  /// The numbers of the pairs that could be measured, as they ran.
  std::vector<int> pairs;
  /// The number of the first pair whose error jumps.
  std::optional<int> jump;
  /// Set if other pairs of its layer jump too, and may have run before it: "layer 17".
  std::string onlyLayer;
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
  /// Set once the user has had both run.
  std::optional<Outputs> outputs;

  /// Set if B is another model than A, once they are related.
  std::optional<Relation> relation;

  /// Whether it is known how B was made from A, or that it was not. Its differences are then no errors.
  bool isRelationKnown() const { return relation && relation->kind() != Relation::Kind::NotKnown; }
  /// By their names, with the constants of a graph last.
  void sortPairs();
  /// Whether an ONNX model stands against the checkpoint that it may have been exported from.
  bool isOnnxExport() const { return checkpoints[converted()]->isOnnx() && !checkpoints[source]->isOnnx(); }
  size_t converted() const { return 1 - source; }
  /// Otherwise the two are of one format, and A is the source only by convention.
  bool knowsItsSource() const { return crossesFormats() || isOnnxExport(); }
  /// Whether just one side is GGUF.
  bool crossesFormats() const { return checkpoints[kA]->isGguf() != checkpoints[kB]->isGguf(); }
  /// Those of `metadata` and `sideFiles` that may affect the output. Those that both sides have come first.
  std::vector<MetadataDifference> differingKeys() const;
  /// The others, which only describe the files.
  std::vector<MetadataDifference> describingKeys() const;
  /// "142 identical, 4 changed, 1 only in B"
  std::string counts() const;
};

}  // namespace loupe
