#pragma once

#include "model/answers/diagram/diagram.h"
#include "model/answers/diagram/modules.h"

/// What a diagram says in words and numbers.
namespace loupe::diagram {

/// The sizes that the settings give one stack's layers.
class StackSizes {
public:
  /// The sizes of the text model count for a stack if it `isOfText`.
  StackSizes(const Settings& settings, const StackKind& kind, bool isOfText)
      : settings_(settings), kind_(kind), isOfText_(isOfText) {}

  std::optional<int64_t> heads(int layer) const;
  std::optional<int64_t> keyValueHeads(int layer) const;
  /// Nothing where a layer attends to the whole text, or that is not known.
  std::optional<int64_t> window(int layer) const;
  std::optional<int64_t> experts(int layer) const { return ofText("experts", layer); }
  std::optional<int64_t> expertsUsed(int layer) const { return ofText("experts_used", layer); }

private:
  std::optional<int64_t> ofText(std::string_view name, int layer) const;

  const Settings& settings_;
  const StackKind& kind_;
  bool isOfText_;
};

/// Gives it a title, and its steps their details.
void addCaptions(LayerKind& kind, const StackSizes& sizes);
/// Gives a distinction to each kind that has the title of a commoner one.
void tellApart(std::vector<LayerKind>& kinds, const Checkpoint& checkpoint);
/// `main` is the stack that the sizes are of.
std::vector<std::pair<std::string, std::string>> figuresOf(const Diagram& diagram, const Stack& main,
                                                           const StackSizes& sizes);

}  // namespace loupe::diagram
