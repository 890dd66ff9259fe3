#include "model/meaning/names/reading_order.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <tuple>

#include "model/meaning/names/names.h"
#include "model/meaning/names/role.h"
#include "model/meaning/names/running_order.h"

namespace loupe {
namespace {

/// Each name is tried against many patterns, so more than these would stall the window. They keep their
/// order.
constexpr size_t kMostOrderedNames = 3000;
constexpr std::string_view kBiasEnding = ".bias";

std::string_view moduleOfTensor(std::string_view name) {
  if (name.ends_with(kBiasEnding)) return name.substr(0, name.size() - kBiasEnding.size());
  return withoutWeightEnding(name);
}

/// What the names of one part of a layer start with: "layers.0.self_attn", or "blk.0.attn" in a GGUF.
std::string_view partOfModule(std::string_view module) {
  const size_t dot = module.rfind('.');
  if (dot == std::string_view::npos || dot == 0) return module;
  const SplitName name = splitAtLayer(module);
  const bool isRightInLayer = name.layer && name.rest.find('.') == std::string::npos;
  return module.substr(0, isRightInLayer ? module.find('_', dot) : dot);
}

/// Other for anything but a matrix of attention or of the feed-forward part.
ModuleKind projectionKindOf(std::string_view module) {
  // T5 calls them just "q", "k", "v" and "o".
  const bool isOneLetter = module.size() > 2 && module[module.size() - 2] == '.';
  const ModuleKind kind = moduleKindOf(std::string(module) + (isOneLetter ? "_proj.weight" : ".weight"));
  return isOfAttention(kind) || isOfFeedForward(kind) ? kind : ModuleKind::Other;
}

/// The name that a role has in the first layer and the first expert of a stack.
std::string nameInFirstLayer(std::string_view prefix, std::string role) {
  std::ranges::replace(role, '*', '0');
  return std::string(prefix) + (role.empty() ? "0" : "0.") + role;
}

/// Q, K and V run side by side, as gate and up do, so the order of running leaves them to the alphabet.
void putProjectionsInUsualOrder(std::vector<int>& order, std::span<const std::string_view> modules) {
  std::vector<ModuleKind> kinds(modules.size());
  std::ranges::transform(modules, kinds.begin(), projectionKindOf);
  const auto isProjection = [&](int module) { return kinds[module] != ModuleKind::Other; };
  auto first = std::ranges::find_if(order, isProjection);
  while (first != order.end()) {
    const std::string_view part = partOfModule(modules[*first]);
    const auto isSibling = [&](int module) {
      return isProjection(module) && partOfModule(modules[module]) == part;
    };
    // In cross-attention, the alphabet even puts the part's norm between K and Q.
    auto end = first;
    for (auto next = first; next != order.end() && modules[*next].starts_with(part); ++next)
      if (isSibling(*next) && kinds[*next] < ModuleKind::AttentionOutput) end = next;
    end = std::find_if_not(end, order.end(), isSibling);
    std::ranges::stable_sort(first, end, {}, [&](int module) { return kinds[module]; });
    first = std::find_if(end, order.end(), isProjection);
  }
}

std::vector<int> orderOfNames(std::span<const std::string> names) {
  std::vector<int> weightsFirst(names.size());
  std::iota(weightsFirst.begin(), weightsFirst.end(), 0);
  if (names.size() > kMostOrderedNames) return weightsFirst;
  // The sorts below are stable, so each bias then follows its weight.
  std::ranges::stable_partition(weightsFirst, [&](int name) { return !names[name].ends_with(kBiasEnding); });
  std::vector<std::string_view> modules(names.size());
  std::ranges::transform(weightsFirst, modules.begin(),
                         [&](int name) { return moduleOfTensor(names[name]); });
  std::vector<int> order = runningOrderOf(modules);
  putProjectionsInUsualOrder(order, modules);
  for (int& position : order) position = weightsFirst[position];
  // Names such as T5's "shared" do not say that they run first.
  std::ranges::stable_partition(order, [&](int name) { return isTokenEmbedding(names[name]); });
  return order;
}

template <class Item, class NameOf>
void sortAsTheyRun(std::vector<Item>& items, const NameOf& nameOf) {
  std::vector<std::string> names(items.size());
  std::ranges::transform(items, names.begin(), nameOf);
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const int position : orderOfNames(names)) sorted.push_back(std::move(items[position]));
  items = std::move(sorted);
}

}  // namespace

LayerGrid inReadingOrder(LayerGrid grid) {
  size_t rows = 0;
  for (LayerGrid::Stack& stack : grid.stacks) {
    rows += stack.rows.size();
    if (rows > kMostOrderedNames) break;
    // A number in the prefix, such as a stage's, would pass for the layer's.
    sortAsTheyRun(stack.rows,
                  [](const LayerGrid::Row& row) { return nameInFirstLayer("layers.", row.role); });
  }
  sortAsTheyRun(grid.stacks,
                [](const LayerGrid::Stack& stack) { return nameInFirstLayer(stack.prefix, ""); });
  sortAsTheyRun(grid.outside, [](const LayerGrid::Row& row) { return row.role; });
  return grid;
}

std::vector<int> readingOrderOf(std::span<const TensorInfo* const> tensors) {
  struct Place {
    int role;
    int layer;
    int expert;
  };
  // One name stands for a role in all layers and experts, which keeps the names to order few.
  std::vector<std::string> roles;
  std::vector<std::string> stackOfRole;
  std::map<std::string, int> numberOfRole;
  std::vector<Place> places;
  places.reserve(tensors.size());
  for (const TensorInfo* tensor : tensors) {
    const SplitName name = splitAtLayer(tensor->name);
    const std::string prefix = name.stack.empty() ? "" : std::string(name.stack) + '.';
    const auto [role, isNew] = numberOfRole.try_emplace(
        name.layer ? nameInFirstLayer(prefix, name.rest) : name.rest, static_cast<int>(roles.size()));
    if (isNew) {
      roles.push_back(role->first);
      // What lies outside the layers is a stack of its own.
      stackOfRole.push_back(name.layer ? prefix : name.rest);
    }
    places.push_back({role->second, name.layer.value_or(0), name.expert.value_or(-1)});
  }

  std::vector<int> rankOfRole(roles.size());
  std::vector<int> rankOfItsStack(roles.size());
  std::map<std::string_view, int> rankOfStack;
  for (int rank = 0; const int role : orderOfNames(roles)) {
    rankOfItsStack[role] = rankOfStack.try_emplace(stackOfRole[role], rank).first->second;
    rankOfRole[role] = rank++;
  }

  std::vector<int> order(tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int tensor) {
    const Place& place = places[tensor];
    return std::tuple(rankOfItsStack[place.role], place.layer, place.expert, rankOfRole[place.role]);
  });
  return order;
}

}  // namespace loupe
