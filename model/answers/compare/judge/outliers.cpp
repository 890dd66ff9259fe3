#include "model/answers/compare/judge/outliers.h"

#include <algorithm>
#include <map>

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
  if (excessOf(&pair) > mostExcessOf(pair)) return Suspicion{Cause::AboveUsual, excessOf(&pair)};
  if (pair.status() == PairStatus::Changed && isPartlyDamaged(pair)) return Suspicion{Cause::PartlyDamaged};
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
  constexpr double kCoarsestError = 0.2;
  // Rows that are next to nothing may be rounded to zeros.
  constexpr double kLeastDamagedShare = 1e-4;
  const Difference* found = pair.difference();
  if (!found || found->unequal == 0 || pair.usualError.value_or(0) > kCoarsestError) return false;

  const auto size = static_cast<double>(found->referenceSquares);
  const bool areFewTiles = 2 * found->damagedValues < found->finite;
  if (areFewTiles && found->damagedSquares > kLeastDamagedShare * size) return true;

  const bool areFewValues = 2 * found->unequal < found->finite;
  const double meanSquareOfChanges = static_cast<double>(found->squares) / found->unequal;
  const double meanSquareOfValues = size / found->finite;
  return areFewValues && meanSquareOfChanges > meanSquareOfValues / 4;
}

bool isBeyondDTypes(const Pair& pair) {
  if (!pair.usualError || pair.hasNanOnOneSide() || isPartlyDamaged(pair)) return true;
  if (!pair.suspicion) return excessOf(&pair) > mostExcessOf(pair);
  return pair.suspicion->kind != Cause::AbovePeers || excessOf(&pair) > kAboveQuantisedPeers;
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
