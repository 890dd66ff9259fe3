#include "model/answers/compare/results/places.h"

#include <algorithm>
#include <map>

#include "model/answers/compare/results/module_words.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

constexpr size_t kMostNames = 7;

/// Words for the modules of some tensors, which claim no other tensor among their neighbours.
class ModuleNamer {
public:
  /// In the order in which they run, each once. `all` are the tensors of the same layer, or outside the
  /// layers.
  std::vector<std::string> namesOf(TensorList some, const TensorList& all) {
    const bool hasCrossAttention = std::ranges::any_of(
        all, [&](const TensorInfo* tensor) { return wordsOf(*tensor).isOfCrossAttention; });
    std::map<std::string_view, int64_t> others;
    for (const TensorInfo* tensor : all) ++others[wordsOf(*tensor).text];
    for (const TensorInfo* tensor : some) --others[wordsOf(*tensor).text];

    std::ranges::stable_sort(some, {}, [&](const TensorInfo* tensor) { return orderOf(wordsOf(*tensor)); });
    std::vector<std::string> names;
    for (const TensorInfo* tensor : some) {
      const ModuleWords& words = wordsOf(*tensor);
      std::string name = words.text;
      if (hasCrossAttention && isOfAttention(words.kind) && !words.isOfCrossAttention)
        name.insert(0, "self-attention ");
      if (others[words.text] > 0) name.insert(0, name.ends_with('s') ? "some of " : "part of ");
      if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
    }
    return names;
  }

private:
  static std::tuple<bool, bool, bool, ModuleKind> orderOf(const ModuleWords& words) {
    return {words.kind == ModuleKind::Other, isOfFeedForward(words.kind), words.isOfCrossAttention,
            words.kind};
  }

  const ModuleWords& wordsOf(const TensorInfo& tensor) {
    const auto [found, isNew] = known_.try_emplace(splitAtLayer(tensor.name).rest);
    if (isNew) found->second = wordsForModuleOf(tensor.name);
    return found->second;
  }

  /// By what a name has in every layer and expert, since a model may have many thousands of those.
  std::map<std::string, ModuleWords> known_;
};

TensorList outsideLayers(const TensorList& tensors) {
  TensorList outside;
  std::ranges::copy_if(tensors, std::back_inserter(outside),
                       [](const TensorInfo* tensor) { return !splitAtLayer(tensor->name).layer; });
  return outside;
}

/// The tensors of one stack, by layer.
using Layers = std::map<int, TensorList>;

std::map<std::string_view, Layers> stacksIn(const TensorList& tensors) {
  std::map<std::string_view, Layers> stacks;
  for (const TensorInfo* tensor : tensors)
    if (const SplitName name = splitAtLayer(tensor->name); name.layer)
      stacks[name.stack][*name.layer].push_back(tensor);
  return stacks;
}

/// " of the encoder" for "encoder.layer".
std::string stackSuffix(std::string_view stack) {
  if (stack.empty()) return {};
  const std::string_view last = split(stack, '.').back();
  if (facts("names", "words for layers").lists(last))
    stack.remove_suffix(std::min(last.size() + 1, stack.size()));
  if (stack.empty()) return {};
  return fmt::format(" of {}{}", isAmong(stack, "encoder decoder") ? "the " : "", printable(stack, 60));
}

void describeStack(std::string_view stack, const Layers& some, const Layers& all,
                   std::vector<std::string>& places) {
  std::set<int> whole;
  std::set<int> partial;
  ModuleNamer namer;
  std::vector<std::string> modules;
  size_t fewestModules = SIZE_MAX;
  for (const auto& [layer, tensors] : some) {
    const auto namesakes = all.find(layer);
    const bool isWhole = namesakes == all.end() || tensors.size() >= namesakes->second.size();
    (isWhole ? whole : partial).insert(layer);
    if (isWhole) continue;
    const std::vector<std::string> names = namer.namesOf(tensors, namesakes->second);
    fewestModules = std::min(fewestModules, names.size());
    for (const std::string& name : names)
      if (std::ranges::count(modules, name) == 0) modules.push_back(name);
  }
  const auto textOf = [&](const std::set<int>& layers) {
    const bool areAll = layers.size() == all.size() && layers.size() > 2;
    return areAll ? "all " + plural(std::ssize(layers), "layer") + stackSuffix(stack)
                  : layersText(stack, layers);
  };
  if (!whole.empty()) places.push_back(textOf(whole));
  if (partial.empty()) return;
  // "Q and V of layers 1 to 3" would claim all six.
  const bool needsHedge = fewestModules < modules.size() && !modules.front().starts_with("some of ");
  places.push_back(
      fmt::format("{}{} of {}", needsHedge ? "some of " : "", listed(modules, kMostNames), textOf(partial)));
}

}  // namespace

std::string blockText(const TensorInfo& tensor) {
  const SplitName name = splitAtLayer(tensor.name);
  const ModuleWords words = wordsForModuleOf(tensor.name);
  if (!name.layer) return words.text;
  std::string layer = layersText(name.stack, {*name.layer});
  if (!isOfAttention(words.kind) && !isOfFeedForward(words.kind)) return layer;
  std::string_view block = isOfAttention(words.kind) ? "attention" : "feed-forward part";
  if (words.isOfCrossAttention) block = "cross-attention";
  return stackSuffix(name.stack).empty() ? fmt::format("{}'s {}", layer, block)
                                         : fmt::format("the {} of {}", block, layer);
}

std::string layersText(std::string_view stack, const std::set<int>& layers) {
  constexpr size_t kMostRuns = 4;
  std::vector<std::string> runs;
  for (auto first = layers.begin(); first != layers.end();) {
    int last = *first;
    while (layers.contains(last + 1)) ++last;
    if (last - *first < 2) last = *first;
    runs.push_back(last == *first ? std::to_string(last) : fmt::format("{} to {}", *first, last));
    first = layers.upper_bound(last);
  }
  if (runs.size() > kMostRuns) return plural(std::ssize(layers), "layer") + stackSuffix(stack);
  return fmt::format("layer{} {}{}", layers.size() > 1 ? "s" : "", listed(runs, kMostRuns),
                     stackSuffix(stack));
}

std::string placesText(const TensorList& tensors, const TensorList& all) {
  const TensorList outside = outsideLayers(tensors);
  std::vector<std::string> places;
  if (!outside.empty()) places.push_back(listed(ModuleNamer().namesOf(outside, outsideLayers(all)), 3));
  std::map<std::string_view, Layers> allStacks = stacksIn(all);
  for (const auto& [stack, layers] : stacksIn(tensors))
    describeStack(stack, layers, allStacks[stack], places);
  constexpr size_t kMostPlaces = 3;
  return places.size() > kMostPlaces ? plural(std::ssize(tensors), "tensor") : joined(places, ", and ");
}

std::string percentText(double share) {
  const double percent = 100 * share;
  return (percent < 10 ? rounded(percent, 2) : fmt::format("{:.0f}", percent)) + "%";
}

}  // namespace loupe
