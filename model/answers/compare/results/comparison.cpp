#include "model/answers/compare/results/comparison.h"

#include <algorithm>

#include "model/answers/compare/results/pair_text.h"
#include "model/base/text/text.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

enum class KeyEffect : uint8_t { MayAffectOutput, OnlyDescribes };

std::vector<MetadataDifference> keysWith(KeyEffect wanted, const Comparison& comparison) {
  const auto effectOf = [](const MetadataDifference& key) {
    return onlyDescribes(key) ? KeyEffect::OnlyDescribes : KeyEffect::MayAffectOutput;
  };
  std::vector<MetadataDifference> keys;
  for (const MetadataDifference& key : comparison.metadata) {
    // A GGUF key that was set against config.json is listed with the side files.
    if (comparison.sideFiles.convertedKeys.contains(key.key)) continue;
    // Across formats, every key is on one side alone, and that says nothing.
    const KeyEffect effect = comparison.knowsItsSource() ? KeyEffect::OnlyDescribes : effectOf(key);
    if (effect == wanted) keys.push_back(key);
  }
  for (const MetadataDifference& key : comparison.sideFiles.keys)
    if (effectOf(key) == wanted) keys.push_back(key);
  std::ranges::stable_partition(
      keys, [](const MetadataDifference& key) { return key.values[kA] && key.values[kB]; });
  return keys;
}

bool isAsUsualForItsDTypes(const Pair& pair) {
  // The usual error is known only for tensors with no caveat.
  return pair.usualError && !pair.suspicion && !pair.mistake() && pair.note.empty();
}

std::string suspectsText(const std::vector<const Pair*>& suspects) {
  const int64_t notFinite = std::ranges::count_if(suspects, &Pair::hasNanOnOneSide);
  std::string text = suspects.size() == 1
                         ? fmt::format("1 stands out: {}", suspects.front()->mainSide().label())
                         : fmt::format("{} stand out", groupDigits(std::ssize(suspects)));
  if (notFinite == 0) return text;
  return fmt::format("{}, {}with NaN or Inf on one side only", text,
                     notFinite < std::ssize(suspects) ? groupDigits(notFinite) + " " : "");
}

}  // namespace

std::vector<MetadataDifference> Comparison::differingKeys() const {
  return keysWith(KeyEffect::MayAffectOutput, *this);
}

std::vector<MetadataDifference> Comparison::describingKeys() const {
  return keysWith(KeyEffect::OnlyDescribes, *this);
}

void Comparison::sortPairs() {
  std::ranges::stable_sort(pairs, naturalLess,
                           [](const Pair& pair) { return unwrapped(pair.mainSide().tensor->name); });
  std::ranges::stable_partition(pairs,
                                [](const Pair& pair) { return !pair.mainSide().tensor->isGraphConstant(); });
}

std::string Comparison::counts() const {
  std::map<PairStatus, int64_t> totals;
  std::vector<const Pair*> suspects;
  int64_t pending = 0;
  bool allAsUsual = true;
  for (const Pair& pair : pairs) {
    ++(pair.isPending() ? pending : totals[pair.status()]);
    if (pair.standsOut()) suspects.push_back(&pair);
    if (pair.status() == PairStatus::Changed && !isAsUsualForItsDTypes(pair)) allAsUsual = false;
  }

  std::vector<std::string> parts;
  for (const auto& [status, count] : totals) {
    const bool reassures = status == PairStatus::Changed && allAsUsual && pending == 0;
    parts.push_back(fmt::format("{} {}{}", groupDigits(count), statusText(status),
                                reassures ? " (as usual for their dtypes)" : ""));
  }
  if (pending > 0) parts.push_back(fmt::format("{} not yet measured", groupDigits(pending)));
  std::string text = parts.empty() ? "No tensors" : joined(parts, ", ");
  return suspects.empty() ? text : fmt::format("{}; {}", text, suspectsText(suspects));
}

}  // namespace loupe
