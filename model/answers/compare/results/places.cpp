#include "model/answers/compare/results/places.h"

#include <algorithm>
#include <map>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"

namespace loupe {
namespace {

constexpr size_t kMostNames = 7;

std::string_view wordFor(ModuleKind kind) {
  using enum ModuleKind;
  switch (kind) {
    case TokenEmbedding: return "the embedding";
    case OutputHead: return "the output";
    case Query: return "Q";
    case Key: return "K";
    case Value: return "V";
    case QueryKeyValue: return "QKV";
    case AttentionOutput: return "O";
    case Router: return "the router";
    case Gate: return "gate";
    case Up: return "up";
    case GateUp: return "gate-up";
    case Down: return "down";
    case AttentionNorm:
    case FeedForwardNorm:
    case Norm: return "the norms";
    case Other: break;
  }
  return {};
}

/// In the order in which they run, each once.
std::vector<std::string> modulesOf(TensorList tensors) {
  const auto rankOf = [](const TensorInfo* tensor) {
    const ModuleKind kind = moduleKindOf(tensor->name);
    return std::pair(wordFor(kind).empty() || wordFor(kind) == wordFor(ModuleKind::Norm), kind);
  };
  std::ranges::stable_sort(tensors, {}, rankOf);
  std::vector<std::string> modules;
  for (const TensorInfo* tensor : tensors)
    if (std::string module = moduleText(*tensor); std::ranges::count(modules, module) == 0)
      modules.push_back(std::move(module));
  return modules;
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

std::string stackSuffix(std::string_view stack) {
  return facts("names", "plain stacks").lists(stack) ? "" : " of " + printable(stack, 60);
}

void describeStack(std::string_view stack, const Layers& some, const Layers& all,
                   std::vector<std::string>& places) {
  std::set<int> whole;
  std::set<int> partial;
  TensorList ofPartial;
  for (const auto& [layer, tensors] : some) {
    const auto namesakes = all.find(layer);
    const bool isWhole = namesakes == all.end() || tensors.size() >= namesakes->second.size();
    (isWhole ? whole : partial).insert(layer);
    if (!isWhole) ofPartial.insert(ofPartial.end(), tensors.begin(), tensors.end());
  }
  const auto textOf = [&](const std::set<int>& layers) {
    const bool areAll = layers.size() == all.size() && layers.size() > 2;
    return areAll ? "all " + plural(std::ssize(layers), "layer") + stackSuffix(stack)
                  : layersText(stack, layers);
  };
  if (!whole.empty()) places.push_back(textOf(whole));
  if (partial.empty()) return;
  // "Q and V of layers 1 to 3" would claim all six.
  const std::vector<std::string> modules = modulesOf(ofPartial);
  const bool areAlike = std::ranges::all_of(
      partial, [&](int layer) { return modulesOf(some.at(layer)).size() == modules.size(); });
  places.push_back(
      fmt::format("{}{} of {}", areAlike ? "" : "some of ", listed(modules, kMostNames), textOf(partial)));
}

}  // namespace

std::string moduleText(const TensorInfo& tensor) {
  const SplitName name = splitAtLayer(tensor.name);
  if (Tags(tensor.name).has(Tag::Bias) && name.layer) return "the biases";
  const ModuleKind kind = moduleKindOf(tensor.name);
  if (!name.layer && kind == ModuleKind::Norm && name.module().find('.') == std::string_view::npos)
    return "the final norm";
  const bool isTelling = name.layer ? kind != ModuleKind::Other
                                    : kind == ModuleKind::TokenEmbedding || kind == ModuleKind::OutputHead;
  return isTelling ? std::string(wordFor(kind)) : printable(name.module(), 60);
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
  TensorList outside;
  std::ranges::copy_if(tensors, std::back_inserter(outside),
                       [](const TensorInfo* tensor) { return !splitAtLayer(tensor->name).layer; });
  std::vector<std::string> places;
  if (!outside.empty()) places.push_back(listed(modulesOf(outside), 3));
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
