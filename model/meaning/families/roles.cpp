#include "model/meaning/families/roles.h"
#include "model/meaning/names/role.h"

#include <algorithm>

#include "model/base/facts/facts.h"

namespace loupe {

Roles::Roles(const Checkpoint& checkpoint, const Family& family)
    : checkpoint_(checkpoint),
      grid_(arrangeInLayers(pointersTo(checkpoint.tensors))),
      known_(checkpoint.tensors.size()) {
  // Rules are slow beside the rest, so one tensor of each row stands for all.
  const auto learnRow = [&](const LayerGrid::Row& row, size_t depth) {
    Known known = knownOf(checkpoint.tensors[row.cells.begin()->second.front()].name, family);
    known.depth = static_cast<uint8_t>(depth);
    for (const auto& [layer, cell] : row.cells)
      for (const int position : cell) known_[TensorId(position)] = known;
  };
  for (const LayerGrid::Row& row : grid_.outside) learnRow(row, 0);
  for (const LayerGrid::Stack& stack : grid_.stacks)
    for (const LayerGrid::Row& row : stack.rows) learnRow(row, stack.depth);
}

Roles::Known Roles::knownOf(std::string_view name, const Family& family) {
  Known known{.kind = moduleKindOf(name)};
  if (!family.isKnown() && family.sizes.config) {
    const std::string_view type = (*family.sizes.config)["model_type"].text();
    known.isStoredLessOne = facts("models", "store norms less one").matches(type);
  }
  // The rules lead from a source to its GGUF, so they say nothing of a GGUF's own tensors.
  if (!family.isKnown() || family.sizes.gguf) return known;
  if (const Rule* also = family.rules.find(Rule::Verb::Also, name))
    known.isStoredLessOne = std::ranges::count(also->transforms, "add(1)") > 0;
  const std::optional<Renaming> renaming = family.firstRenaming(name);
  if (!renaming) return known;

  known.isStoredLessOne = std::ranges::any_of(renaming->transforms, [](const Transform& step) {
    return step.kind == Transform::Kind::Add && step.arguments.front() == 1;
  });
  // The first rule for a fused weight names only its first piece.
  const bool isFused = std::ranges::any_of(
      renaming->transforms, [](const Transform& step) { return step.takesPiece() && !step.isOfPartner(); });
  const ModuleKind inGguf = moduleKindOf(renaming->target);
  if (!isFused && inGguf != ModuleKind::Other) known.kind = inGguf;
  return known;
}

Role Roles::operator[](TensorId id) const {
  const std::string& name = checkpoint_.tensor(id).name;
  const Known known = checkpoint_.isExtra(id) ? Known{.kind = moduleKindOf(name)} : known_[id];
  return {splitAtLayer(name, known.depth), known.kind, Tags(name), known.isStoredLessOne};
}

}  // namespace loupe
