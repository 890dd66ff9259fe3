#include "model/answers/compare/relate/update_kind.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/answers/compare/relate/matrices.h"
#include "model/answers/compare/relate/rank.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

using Shows = RankEstimate::Kind;

std::string roleOf(const Pair& pair) {
  const SplitName name = splitAtLayer(pair.side(kA).tensor->name);
  return name.layer ? fmt::format("{}.{}", name.stack, name.rest) : "";
}

/// Two of each role, from layers far apart.
std::vector<Pair*> fewOfEachRole(std::span<Pair* const> matrices) {
  constexpr size_t kMost = 32;
  std::map<std::string, std::vector<Pair*>> byRole;
  for (Pair* pair : matrices) byRole[roleOf(*pair)].push_back(pair);
  // With few roles there is time for more layers.
  const size_t perRole = std::max<size_t>(2, kMost / 2 / byRole.size());
  std::vector<Pair*> chosen;
  for (const auto& [role, pairs] : byRole) {
    const size_t count = std::min(perRole, pairs.size());
    for (size_t part = 0; part < count && chosen.size() < kMost; ++part)
      chosen.push_back(pairs[(2 * part + 1) * pairs.size() / (2 * count)]);
  }
  return chosen;
}

void estimateEach(std::span<RankedPair> ranked, SampleSize size, double unseenRounding, const Work& work) {
  // Each thread holds some megabytes of samples.
  constexpr int kMostThreads = 8;
  parallelFor(std::ssize(ranked), work.withAtMost(kMostThreads), [&](int /*worker*/, int64_t number) {
    ranked[number].estimate = estimateRank(*ranked[number].pair, size, unseenRounding, work);
  });
}

std::vector<RankEstimate> thoseThatShow(Shows kind, std::span<const RankedPair> ranked) {
  std::vector<RankEstimate> estimates;
  for (const RankedPair& each : ranked)
    if (const auto& estimate = each.estimate; estimate && estimate->kind == kind)
      estimates.push_back(*estimate);
  return estimates;
}

bool doMostShow(Shows kind, std::span<const RankedPair> ranked) {
  return 2 * thoseThatShow(kind, ranked).size() > ranked.size();
}

size_t countSharp(std::span<const RankedPair> ranked) {
  return std::ranges::count_if(
      ranked, [](const RankedPair& each) { return each.estimate && each.estimate->isSharp; });
}

bool doSharpRanksDiffer(std::span<const RankEstimate> estimates) {
  std::set<int64_t> ranks;
  for (const RankEstimate& estimate : estimates)
    if (estimate.isSharp) ranks.insert(estimate.rank);
  return ranks.size() > 1;
}

/// Whether at least half have a sharp rank, and the others were plainly changed in another way.
bool areSharpOrFull(std::span<const RankedPair> ranked) {
  const size_t plain = thoseThatShow(Shows::Exact, ranked).size() + thoseThatShow(Shows::Full, ranked).size();
  return 2 * countSharp(ranked) >= ranked.size() && plain == ranked.size();
}

/// An adapter usually has one rank for a role. Where rounding has swallowed the last values, the cliffs
/// stray. Sharp ones need not agree.
bool haveClearRanks(std::span<const RankedPair> ranked) {
  if (4 * countSharp(ranked) >= 3 * ranked.size()) return true;
  std::map<std::string, std::map<int64_t, size_t>> countsByRole;
  for (const RankedPair& each : ranked)
    if (const auto& estimate = each.estimate; estimate && estimate->kind == Shows::Exact)
      ++countsByRole[roleOf(*each.pair)][estimate->rank];
  size_t agreeing = 0;
  for (const auto& [role, counts] : countsByRole) agreeing += counts.rbegin()->second;
  return 4 * agreeing >= 3 * ranked.size();
}

LowRankUpdate updateOfRanks(std::span<const RankEstimate> estimates) {
  std::map<int64_t, int64_t> counts;
  for (const RankEstimate& estimate : estimates) ++counts[estimate.rank];
  const auto usual = std::ranges::max_element(counts, {}, [](const auto& row) { return row.second; });
  return {.rank = usual->first,
          .lowestRank = counts.begin()->first,
          .highestRank = counts.rbegin()->first,
          .hasSeveralRanks = doSharpRanksDiffer(estimates)};
}

/// Nothing unless most of them are of low rank.
std::optional<LowRankUpdate> boundOf(std::span<const RankedPair> ranked) {
  std::vector<int64_t> ranks;
  for (const RankedPair& each : ranked)
    if (const auto& estimate = each.estimate; estimate && estimate->isLow()) ranks.push_back(estimate->rank);
  if (2 * ranks.size() <= ranked.size()) return std::nullopt;
  // One weight's count may be one too high, so it is the median that is claimed.
  std::ranges::sort(ranks);
  return LowRankUpdate{ranks[(ranks.size() - 1) / 2], true, ranks.front(), ranks.back()};
}

}  // namespace

std::vector<RankedPair> rankChanges(std::span<Pair* const> matrices, double unseenRounding, Coverage coverage,
                                    const Work& work) {
  constexpr size_t kLargeTrials = 2;
  if (matrices.empty()) return {};
  std::vector<RankedPair> ranked;
  for (Pair* pair : fewOfEachRole(matrices)) ranked.push_back({pair});
  estimateEach(ranked, SampleSize::Small, unseenRounding, work);

  // A rank that is too high for the small samples looks full, so the largest weights get another look.
  bool needsLargeSamples = !haveClearRanks(ranked);
  if (doMostShow(Shows::Full, ranked)) {
    std::ranges::stable_sort(ranked, std::greater(),
                             [](const RankedPair& each) { return each.pair->difference()->finite; });
    const auto largest = std::span(ranked).first(std::min(kLargeTrials, ranked.size()));
    estimateEach(largest, SampleSize::Large, unseenRounding, work);
    needsLargeSamples = !thoseThatShow(Shows::Exact, largest).empty();
  }
  const SampleSize size = needsLargeSamples ? SampleSize::Large : SampleSize::Small;
  if (needsLargeSamples) estimateEach(ranked, size, unseenRounding, work);
  // A few stand for the rest only if they agree.
  const std::vector<RankEstimate> exact = thoseThatShow(Shows::Exact, ranked);
  const bool areMixed =
      doSharpRanksDiffer(exact) || (!exact.empty() && !thoseThatShow(Shows::Full, ranked).empty());
  // Near the rounding the samples are slow, and tell little of a single weight.
  const bool areTelling = haveClearRanks(ranked) || doMostShow(Shows::Full, ranked);
  if (!areMixed && (coverage == Coverage::FewOfEachRole || !areTelling)) return ranked;

  std::vector<RankedPair> rest;
  for (Pair* pair : matrices)
    if (std::ranges::count(ranked, pair, &RankedPair::pair) == 0) rest.push_back({pair});
  estimateEach(rest, size, unseenRounding, work);
  ranked.insert(ranked.end(), rest.begin(), rest.end());
  return ranked;
}

std::vector<RankedPair> findWeakerTargets(std::span<Pair* const> rounded, std::span<Pair* const> targets,
                                          const Work& work) {
  std::set<std::string> roles;
  for (const Pair* target : targets) roles.insert(roleOf(*target));
  std::vector<RankedPair> found;
  for (Pair* pair : rounded)
    if (roles.contains(roleOf(*pair))) found.push_back({pair});
  estimateEach(found, SampleSize::Large, 0, work);
  std::erase_if(found,
                [](const RankedPair& each) { return !each.estimate.value_or(RankEstimate()).isLow(); });
  return found;
}

UpdateKind kindOfUpdate(std::span<const RankedPair> ranked, OtherChanges others) {
  const std::vector<RankEstimate> exact = thoseThatShow(Shows::Exact, ranked);
  // A narrow weight has no room to show the rank that a wide one does.
  std::vector<RankedPair> telling(ranked.begin(), ranked.end());
  const int64_t usualRank = exact.empty() ? 0 : updateOfRanks(exact).rank;
  std::erase_if(telling, [&](const RankedPair& each) {
    return each.estimate && each.estimate->kind != Shows::Exact &&
           2 * each.estimate->sampleSize < 3 * usualRank;
  });
  if (!exact.empty() && (haveClearRanks(telling) || areSharpOrFull(telling)))
    return {.lowRank = updateOfRanks(exact)};
  if (doMostShow(Shows::Full, telling)) return {.training = Training()};

  // Rounding hides the rank. Adapters leave the norms alone, and most leave the embedding too.
  if (others.haveNormsChanged && others.hasEmbeddingChanged)
    return {.training = Training{.isRankHidden = true}};
  if (others.haveNormsChanged || others.hasEmbeddingChanged) return {};
  return {.lowRank = boundOf(telling)};
}

}  // namespace loupe
