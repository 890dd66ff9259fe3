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
  if (isPartlyDamaged(pair)) return PartlyDamaged;
  const auto isSuspected = [&](Suspicion::Kind kind) {
    return pair.suspicion && pair.suspicion->kind == kind;
  };
  if (isSuspected(Suspicion::Kind::OutOfOrder)) return OutOfOrder;
  return isSuspected(Suspicion::Kind::ScaledRow) ? ScaledRow : BeyondDTypes;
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
    case ScaledRow: return {"has a row that was scaled", "have rows that were scaled"};
    case OutOfOrder: return {"is no rounding of its source", "are no roundings of their sources"};
    case BeyondDTypes: break;
  }
  return {"differs more than the dtypes explain", "differ more than the dtypes explain"};
}

/// The converted side's, unless there is only the source's.
const TensorInfo& blamedIn(const Pair& pair) {
  return pair.converted.tensor ? *pair.converted.tensor : *pair.source.tensor;
}

/// The list of pairs shows A's name, unless only B has the tensor.
std::string nameInList(const Pair& pair) {
  return printable(pair.mainSide().tensor->name, 100);
}

std::string shortModuleOf(const SplitName& role) {
  for (const auto& [module, letter] : {std::pair{"attn_q", "Q"}, {"attn_k", "K"}, {"attn_v", "V"}})
    if (role.module() == module) return letter;
  return printable(role.module(), 60);
}

/// "layers 1 and 4", among those that have one of the roles.
std::string faultyLayersText(const Comparison& comparison, const std::set<int>& layers,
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

/// What some pairs are called as the subject of a sentence.
struct Subject {
  std::string text;
  bool isPlural = false;
  /// ", in all 30 layers"
  std::string layers;
};

Subject subjectOfPairs(const Comparison& comparison, std::span<const Pair* const> pairs) {
  std::vector<std::string> names;
  std::vector<std::string> modules;
  std::set<std::pair<std::string_view, std::string>> roles;
  std::set<int> layers;
  std::set<const TensorInfo*> seen;
  bool allInLayers = true;
  for (const Pair* pair : pairs) {
    const TensorInfo& tensor = blamedIn(*pair);
    if (!seen.insert(&tensor).second) continue;
    names.push_back(nameInList(*pair));
    const SplitName role = splitAtLayer(tensor.name);
    allInLayers = allInLayers && role.layer;
    layers.insert(role.layer.value_or(0));
    if (roles.emplace(role.stack, role.rest).second && std::ranges::count(modules, shortModuleOf(role)) == 0)
      modules.push_back(shortModuleOf(role));
  }
  if (names.size() == 1 || !allInLayers || (layers.size() == 1 && names.size() == 2))
    return {listed(names, 2), names.size() > 1};

  // People say "Q and K", and files have them the other way round.
  std::ranges::stable_partition(modules, [](const std::string& module) { return module == "Q"; });
  return {listed(modules, 3), modules.size() > 1, ", in " + faultyLayersText(comparison, layers, roles)};
}

std::string clauseFor(const Comparison& comparison, const std::vector<const Pair*>& pairs,
                      const Predicate& predicate) {
  const Pair& first = *pairs.front();
  if (pairs.size() == 1 && kindOfFault(first) == Fault::Kind::PartlyDamaged)
    return damageText(first, nameInList(first));
  if (const auto row = scaledRowOf(first);
      row && pairs.size() == 1 && kindOfFault(first) == Fault::Kind::ScaledRow)
    return fmt::format("row {} in {} was multiplied by {}", row->row, nameInList(first),
                       rounded(row->factor, 3));
  const Subject subject = subjectOfPairs(comparison, pairs);
  return fmt::format("{} {}{}", subject.text, subject.isPlural ? predicate.second : predicate.first,
                     subject.layers);
}

FindingCode codeOf(const Pair& pair) {
  using enum Fault::Kind;
  switch (kindOfFault(pair)) {
    case LeftOut:
    case LeftOutInPart: return codes::kTensorLost;
    case NoSource:
    case NoSourceInPart: return codes::kTensorAdded;
    case WrongShape: return codes::kWrongTransform;
    case KnownMistake:
      return pair.mistake()->kind == Mistake::Kind::ConvertedIsZero ? codes::kValuesChanged
                                                                    : codes::kWrongTransform;
    default: return codes::kValuesChanged;
  }
}

}  // namespace

Fault faultOf(const Pair& faulty) {
  Fault fault{kindOfFault(faulty), blamedIn(faulty).name};
  if (const Mistake* mistake = faulty.mistake()) fault.mistake = mistake->kind;
  return fault;
}

Finding findingOf(const Pair& faulty) {
  const std::string name = nameInList(faulty);
  const std::string predicate = predicateOf(faulty).first;
  const bool isLocated = kindOfFault(faulty) == Fault::Kind::PartlyDamaged;
  return {codeOf(faulty).because(predicate),
          isLocated ? damageText(faulty, name) : fmt::format("{} {}", name, predicate),
          faulty.mainSide().tensor->name};
}

std::string placesOf(const Comparison& comparison, std::span<const Pair* const> pairs) {
  const Subject subject = subjectOfPairs(comparison, pairs);
  return subject.text + subject.layers;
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
