#include "model/answers/compare/judge/outliers.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/answers/compare/measure/rounding_rules.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

using Cause = Suspicion::Kind;

/// Real weights have heavier tails than noise, which can double a block type's cost.
constexpr double kAboveUsual = 3;
/// Layers quantise alike, but training moves some much more than others.
constexpr double kAboveQuantisedPeers = 2;
constexpr double kAboveOtherPeers = 10;
constexpr size_t kFewestPeers = 4;

/// Layers of one role may have different dtypes, so each error is taken in units of its usual one.
double excessOf(const Pair* pair) {
  return pair->error() / pair->usualError.value_or(1);
}

/// Three times the error of the coarsest types would let unrelated values pass.
double mostExcessOf(const Pair& pair) {
  constexpr double kMostAddedError = 0.25;
  return std::min(kAboveUsual, 1 + kMostAddedError / pair.usualError.value_or(0));
}

/// What a measured pair shows with no other to set it against.
std::optional<Suspicion> suspicionOnItsOwn(const Pair& pair) {
  if (pair.hasNanOnOneSide()) return Suspicion{Cause::NotFinite};
  if (!pair.usualError || pair.status() == PairStatus::Close) return std::nullopt;
  if (!pair.mistake() && isPartlyDamaged(pair)) return Suspicion{Cause::PartlyDamaged};
  if (excessOf(&pair) > mostExcessOf(pair)) return Suspicion{Cause::AboveUsual, excessOf(&pair)};
  if (isOutOfOrder(pair)) return Suspicion{Cause::OutOfOrder, pair.survey()->reversedShare()};
  if (const std::optional<RowFactor> row = scaledRowOf(pair)) return Suspicion{Cause::ScaledRow, row->factor};
  if (pair.measurement && pair.measurement->isNoCast) return Suspicion{Cause::OthersAreExact};
  return std::nullopt;
}

/// The same weights always give the same blocks of one type. So where most such pairs agree, all should.
void flagAmongOneBlockType(std::vector<Pair*>& alike) {
  const auto isIdentical = [](const Pair* pair) { return pair->status() == PairStatus::Identical; };
  if (2 * std::ranges::count_if(alike, isIdentical) < std::ssize(alike)) return;
  for (Pair* pair : alike)
    if (pair->status() == PairStatus::Changed && !pair->suspicion)
      pair->suspicion = Suspicion{Cause::OthersAreExact};
}

void flagAmongPeers(std::vector<Pair*>& peers) {
  if (peers.size() < kFewestPeers) return;
  std::ranges::sort(peers, {}, excessOf);
  const double median = excessOf(peers[peers.size() / 2]);
  if (median == 0) return;
  for (Pair* pair : peers) {
    const bool isHarmless = pair->status() == PairStatus::Close || (pair->usualError && excessOf(pair) <= 1);
    if (isHarmless || pair->suspicion) continue;
    const double ratio = excessOf(pair) / median;
    if (ratio > (pair->usualError ? kAboveQuantisedPeers : kAboveOtherPeers))
      pair->suspicion = Suspicion{Cause::AbovePeers, ratio};
  }
}

}  // namespace

bool isPartlyDamaged(const Pair& pair) {
  const RoundingSurvey* survey = pair.survey();
  if (!survey || survey->damage.values == 0) return false;
  // After training, some blocks are beyond the rule and the others out of order.
  const bool isRestSound =
      survey->reversedGroups == 0 && 2 * survey->damage.values < pair.difference()->finite;
  return isRestSound || (survey->damage.isZeros() && survey->damage.values < pair.difference()->finite);
}

bool isOutOfOrder(const Pair& pair) {
  return pair.survey() != nullptr && pair.survey()->reversedGroups + pair.survey()->damage.reordered > 0;
}

std::optional<RowFactor> scaledRowOf(const Pair& pair) {
  const RoundingSurvey* survey = pair.survey();
  if (!survey || !survey->lowestRow || !survey->highestRow || !pair.usualError || !pair.isQuantised())
    return std::nullopt;
  // Real rows stray by up to 0.2 of the usual error. With clipping it is 0.5 upwards, and much more
  // downwards.
  const double usual = *pair.usualError;
  const double mostBelow = survey->mayClip ? 0.3 + 1.5 * usual : 0.7 * usual;
  // A scale that is quantised itself may err either way.
  const double mostAbove = survey->mayClip && !hasScaleForWholeTensor(pair) ? 1.2 * usual : mostBelow;
  const double mean = survey->factors.mean();
  if (survey->highestRow->factor > mean + mostAbove)
    return RowFactor{survey->highestRow->factor / mean, survey->highestRow->row};
  if (survey->lowestRow->factor < mean - mostBelow)
    return RowFactor{survey->lowestRow->factor / mean, survey->lowestRow->row};
  return std::nullopt;
}

double smallestSeenChangeOf(const Pair& pair) {
  const double limit = mostExcessOf(pair) * pair.usualError.value_or(0);
  return std::sqrt(std::max(limit * limit - pair.error() * pair.error(), 0.0));
}

bool isBeyondDTypes(const Pair& pair) {
  if (!pair.usualError || pair.hasNanOnOneSide() || isPartlyDamaged(pair)) return true;
  if (!pair.suspicion) return excessOf(&pair) > mostExcessOf(pair);
  if (pair.suspicion->kind != Cause::AbovePeers) return true;
  // Outliers can make one layer much dearer than the others, and its order then shows that it was only
  // rounded.
  const bool isShownSound =
      pair.survey() != nullptr && pair.survey()->groups > 0 && pair.survey()->damage.values == 0;
  return !isShownSound && excessOf(&pair) > kAboveQuantisedPeers;
}

void flagOutliers(std::vector<Pair>& pairs) {
  std::map<std::string_view, std::vector<Pair*>> byBlockType;
  std::map<std::tuple<std::string_view, std::string, bool>, std::vector<Pair*>> byRole;
  for (Pair& pair : pairs) {
    pair.suspicion.reset();
    if (!pair.difference()) continue;
    pair.suspicion = suspicionOnItsOwn(pair);
    if (pair.usualError && pair.haveOneDType()) byBlockType[pair.source.tensor->dtypeName()].push_back(&pair);
    const SplitName name = splitAtLayer(pair.source.tensor->name);
    if (name.layer) byRole[{name.stack, name.rest, pair.usualError.has_value()}].push_back(&pair);
  }
  for (auto& [type, alike] : byBlockType) flagAmongOneBlockType(alike);
  for (auto& [role, peers] : byRole) flagAmongPeers(peers);
}

}  // namespace loupe
