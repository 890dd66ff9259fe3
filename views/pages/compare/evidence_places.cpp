#include "views/pages/compare/evidence_places.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "model/meaning/names/names.h"

namespace loupe {
namespace {

template <class Test>
std::optional<int> firstPairThat(const Comparison& comparison, const Test& holds) {
  const auto found = std::ranges::find_if(comparison.pairs, holds);
  if (found == comparison.pairs.end()) return std::nullopt;
  return static_cast<int>(found - comparison.pairs.begin());
}

/// The headline names the cause that has the most faults.
const Fault& leadingFault(const std::vector<Fault>& faults) {
  const auto causeOf = [](const Fault& fault) { return std::pair(fault.kind, fault.mistake); };
  std::map<std::pair<Fault::Kind, std::optional<Mistake::Kind>>, int> counts;
  for (const Fault& fault : faults) ++counts[causeOf(fault)];
  return *std::ranges::max_element(faults, {}, [&](const Fault& fault) { return counts[causeOf(fault)]; });
}

}  // namespace

std::optional<int> pairNamed(const Comparison& comparison, std::string_view name) {
  const auto isNamed = [&](const PairSide& side) {
    return side.tensor != nullptr && (side.tensor->name == name || side.label() == name);
  };
  return firstPairThat(comparison,
                       [&](const Pair& pair) { return std::ranges::any_of(pair.sides(), isNamed); });
}

std::optional<int> suspectPair(const Comparison& comparison, const Verdict& verdict) {
  if (!verdict.faults.empty()) return pairNamed(comparison, leadingFault(verdict.faults).tensor);
  return firstPairThat(comparison, [](const Pair& pair) { return pair.standsOut() || pair.mistake(); });
}

std::optional<int> worstPairOfLayer(const Comparison& comparison, int layer) {
  const auto rankOf = [&](const Pair& pair) {
    const bool isInLayer = splitAtLayer(pair.mainSide().tensor->name).layer == layer;
    const double excess = pair.usualError > 0 ? pair.error() / pair.usualError.value_or(1) : pair.error();
    return std::tuple(isInLayer, pair.suspicion || pair.mistake(), pair.differs() && !pair.usualError,
                      excess);
  };
  const auto worst = std::ranges::max_element(comparison.pairs, {}, rankOf);
  if (worst == comparison.pairs.end()) return std::nullopt;
  return static_cast<int>(worst - comparison.pairs.begin());
}

const PromptInput* exampleInput(const Comparison& comparison) {
  for (const Change& change : comparison.sideFiles.changes)
    if (const auto& input = change.example; input && change.isGrave()) return &*input;
  return nullptr;
}

bool isKeyOfVerdict(const Comparison& comparison, const MetadataDifference& difference) {
  const std::vector<Change>& changes = comparison.sideFiles.changes;
  const auto change = std::ranges::find_if(changes, &Change::isGrave);
  if (change == changes.end()) return false;
  // A family's name for a setting, such as "rope_base", is no key. The detail then gives the keys.
  const auto isMeant = [&](const std::string& key) {
    return !key.empty() && (key.ends_with(change->item) || change->detail.find(key) != std::string::npos);
  };
  return isMeant(difference.key) || isMeant(difference.convertedKey);
}

}  // namespace loupe
