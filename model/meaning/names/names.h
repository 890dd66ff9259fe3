#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

/// How a tensor's name is built, in any family.
namespace loupe {

/// Without the prefixes that trainers and wrapper classes add.
std::string_view unwrapped(std::string_view name);
/// Takes off any of the prefixes, for as long as one is there.
std::string_view withoutPrefixes(std::string_view name, std::span<const std::string_view> prefixes);
/// The name of a weight's module. Any other name stays as it is.
std::string_view withoutWeightEnding(std::string_view name);

/// A prefix that keeps a loader from finding a weight.
struct TrainerWrapper {
  std::string_view text;
  /// Otherwise it shows that fault only at the start of most names.
  bool isFaultAnywhere = false;
  /// The part of the text that belongs in the names.
  std::string_view rightfulPart;
  std::string maker;
};

const std::vector<TrainerWrapper>& trainerWrappers();

/// A part of a name, between dots, that is a plainly written number.
struct NumberInName {
  size_t start;
  size_t end;
  int value;
  bool countsExperts;
};

std::vector<NumberInName> numbersIn(std::string_view name);

/// A name taken apart at its layer's number. "model.layers.3.mlp.experts.7.up_proj.weight" is
/// "mlp.experts.*.up_proj.weight" in layer 3 of the stack "layers". It points into the name.
struct SplitName {
  /// All that precedes the layer's number, with the wrappers and the dot.
  std::string_view prefix;
  /// The same without those.
  std::string_view stack;
  std::optional<int> layer;
  std::optional<int> expert;
  /// What is the same in each layer. Outside the layers, it is the whole name without its wrappers.
  std::string rest;

  std::string_view module() const { return withoutWeightEnding(rest); }
};

/// `depth` says how many numbers precede the layer's, as a stage's does in a ResNet.
SplitName splitAtLayer(std::string_view name, size_t depth = 0);

}  // namespace loupe
