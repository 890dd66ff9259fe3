#pragma once

#include "model/answers/health/examination.h"

/// Sorts a model's tensors into stacks, layers and modules, and gives each module its slot in wiring.txt.
namespace loupe::diagram {

/// A weight with its bias, or the like of all experts in a layer.
struct Module {
  std::string name;
  /// Empty if no rule knows it.
  std::string_view slot;
  bool isSlotByFamily = false;
  /// None if it is missing or tied.
  TensorIds tensors;
  /// Its weight. Of experts, one that is misshapen if any is.
  std::optional<TensorId> shown;
  /// What follows the name in that tensor's.
  std::string_view ending;
  int64_t experts = 0;
  bool isMisshapen = false;
  /// Whether it has no tensor because it runs with the token embedding's.
  bool isTied = false;
};

using Modules = std::vector<Module>;

/// Null if no module has that slot, or several do.
const Module* moduleIn(const Modules& modules, std::string_view slot);

/// What wiring.txt says of a stack with such a name.
struct StackKind {
  int rank = 0;
  bool isTower = false;
  std::string title;
  std::vector<std::string_view> keysOfHeads;
};

struct StackModules {
  std::string prefix;
  StackKind kind;
  /// Those outside the layers that belong with this stack.
  Modules around;
  /// A projector may have none.
  std::map<int, Modules> layers;
};

/// In the order in which they run. Empty if there are no layers, or too many kinds of modules to draw.
std::vector<StackModules> findModules(const Examination& examined, const Work& work);
/// The one that the model's settings describe: the last that is no tower, projector or addition.
size_t mainStackOf(std::span<const StackModules> stacks);

}  // namespace loupe::diagram
