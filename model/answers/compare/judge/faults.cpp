#include "model/answers/compare/judge/faults.h"

#include <algorithm>
#include <map>

#include "model/answers/compare/judge/outliers.h"
#include "model/answers/compare/results/pair_text.h"
#include "model/base/text/text.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

/// What is said of one tensor, and of several.
using Predicate = std::pair<std::string, std::string>;

Predicate wasOrWere(std::string_view deed) {
  return {fmt::format("was {}", deed), fmt::format("were {}", deed)};
}

Predicate predicateOfMistake(const Mistake& mistake, const Pair& pair) {
  if (mistake.kind != Mistake::Kind::Misplaced) return wasOrWere(deedOf(mistake, pair));
  const TensorInfo& held = *mistake.heldInstead.tensor;
  const std::string other =
      &held == pair.source.tensor ? "another part of its source" : placeInModel(held, *pair.source.tensor);
  return {"holds the values of " + other, "hold the values of " + other};
}

Fault::Kind kindOfFault(const Pair& pair) {
  using enum Fault::Kind;
  const bool isRest = pair.kind == Match::Kind::UnpairedInPart;
  if (!pair.converted.tensor) return isRest ? LeftOutInPart : LeftOut;
  if (!pair.source.tensor) return isRest ? NoSourceInPart : NoSource;
  if (pair.status() == PairStatus::Unreadable) return Unreadable;
  if (pair.mistake()) return KnownMistake;
  if (pair.status() == PairStatus::OtherShape) return WrongShape;
  if (pair.hasNanOnOneSide()) return NotFinite;
  return isPartlyDamaged(pair) ? PartlyDamaged : BeyondDTypes;
}

Predicate predicateOf(const Pair& pair) {
  using enum Fault::Kind;
  switch (kindOfFault(pair)) {
    case LeftOut: return wasOrWere("left out");
    case LeftOutInPart: return wasOrWere("left out in part");
    case NoSource: return {"has no source", "have no source"};
    case NoSourceInPart: return {"has values with no source", "have values with no source"};
    case Unreadable: return {"cannot be read", "cannot be read"};
    case KnownMistake: return predicateOfMistake(*pair.mistake(), pair);
    case WrongShape: return {"has the wrong shape", "have the wrong shape"};
    case NotFinite: return {"has NaN or Inf on one side only", "have NaN or Inf on one side only"};
    case PartlyDamaged: return {"is damaged in part", "are damaged in part"};
    case BeyondDTypes: break;
  }
  return {"differs more than the dtypes explain", "differ more than the dtypes explain"};
}

/// The converted side's, unless there is only the source's.
const TensorInfo& blamedIn(const Pair& pair) {
  return pair.converted.tensor ? *pair.converted.tensor : *pair.source.tensor;
}

std::string moduleText(const SplitName& role) {
  for (const auto& [module, letter] : {std::pair{"attn_q", "Q"}, {"attn_k", "K"}, {"attn_v", "V"}})
    if (role.module() == module) return letter;
  return printable(role.module(), 60);
}

/// "layers 1 and 4", among those that have one of the roles.
std::string layersText(const Comparison& comparison, const std::set<int>& layers,
                       const std::set<std::pair<std::string_view, std::string>>& roles) {
  std::set<int> all;
  for (const Pair& pair : comparison.pairs) {
    for (const TensorInfo* tensor : {pair.source.tensor, pair.converted.tensor}) {
      const SplitName role = tensor ? splitAtLayer(tensor->name) : SplitName();
      if (role.layer && roles.contains({role.stack, role.rest})) all.insert(*role.layer);
    }
  }
  if (layers == all && all.size() > 2) return "all " + plural(std::ssize(all), "layer");
  if (layers.size() > 3) return fmt::format("{} of {}", layers.size(), plural(std::ssize(all), "layer"));
  std::vector<std::string> numbers(layers.size());
  std::ranges::transform(layers, numbers.begin(), [](int layer) { return std::to_string(layer); });
  return fmt::format("layer{} {}", layers.size() > 1 ? "s" : "", listed(numbers, 3));
}

std::string clauseFor(const Comparison& comparison, const std::vector<const Pair*>& pairs,
                      const Predicate& predicate) {
  std::vector<std::string> names;
  std::vector<std::string> modules;
  std::set<std::pair<std::string_view, std::string>> roles;
  std::set<int> layers;
  std::set<const TensorInfo*> seen;
  bool allInLayers = true;
  for (const Pair* pair : pairs) {
    const TensorInfo& tensor = blamedIn(*pair);
    if (!seen.insert(&tensor).second) continue;
    names.push_back(printable(tensor.name, 100));
    const SplitName role = splitAtLayer(tensor.name);
    allInLayers = allInLayers && role.layer;
    layers.insert(role.layer.value_or(0));
    if (roles.emplace(role.stack, role.rest).second && std::ranges::count(modules, moduleText(role)) == 0)
      modules.push_back(moduleText(role));
  }
  if (names.size() == 1) return fmt::format("{} {}", names.front(), predicate.first);
  if (!allInLayers || (layers.size() == 1 && names.size() == 2))
    return fmt::format("{} {}", listed(names, 2), predicate.second);

  // People say "Q and K", and files have them the other way round.
  std::ranges::stable_partition(modules, [](const std::string& module) { return module == "Q"; });
  return fmt::format("{} {}, in {}", listed(modules, 3),
                     modules.size() > 1 ? predicate.second : predicate.first,
                     layersText(comparison, layers, roles));
}

}  // namespace

Fault faultOf(const Pair& faulty) {
  Fault fault{kindOfFault(faulty), blamedIn(faulty).name};
  if (const Mistake* mistake = faulty.mistake()) fault.mistake = mistake->kind;
  return fault;
}

std::vector<std::string> describeFaults(const Comparison& comparison, std::span<const Pair* const> faulty) {
  constexpr size_t kMostClauses = 2;
  std::map<Predicate, std::vector<const Pair*>> byCause;
  for (const Pair* pair : faulty) byCause[predicateOf(*pair)].push_back(pair);
  std::vector<std::pair<Predicate, std::vector<const Pair*>>> causes(byCause.begin(), byCause.end());
  std::ranges::stable_sort(causes, std::greater(), [](const auto& cause) { return cause.second.size(); });
  std::vector<std::string> clauses;
  std::set<const TensorInfo*> others;
  for (const auto& [predicate, pairs] : causes) {
    if (clauses.size() < kMostClauses) {
      clauses.push_back(clauseFor(comparison, pairs, predicate));
      continue;
    }
    for (const Pair* pair : pairs) others.insert(&blamedIn(*pair));
  }
  if (!others.empty())
    clauses.push_back(fmt::format("{} {} wrong too", plural(std::ssize(others), "other tensor"),
                                  others.size() > 1 ? "are" : "is"));
  return clauses;
}

}  // namespace loupe
