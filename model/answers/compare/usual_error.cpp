#include "model/answers/compare/usual_error.h"

#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

using enum DType;

/// Relative RMSE on normal noise, as tests/bench/usual_errors.py measures it.
// clang-format off
constexpr auto kCosts = std::to_array<std::pair<DType, double>>({
    {F64, 0}, {F32, 2.5e-08}, {F16, 0.00021}, {BF16, 0.0017}, {F8_E4M3, 0.026}, {F8_E5M2, 0.053},
    {Q4_0, 0.086}, {Q4_1, 0.078}, {Q5_0, 0.043}, {Q5_1, 0.038}, {Q8_0, 0.0054}, {Q2_K, 0.3}, {Q3_K, 0.15},
    {Q4_K, 0.071}, {Q5_K, 0.036}, {Q6_K, 0.018}, {TQ1_0, 0.81}, {TQ2_0, 0.81}, {MXFP4, 0.11},
    {NVFP4, 0.095}, {IQ2_XXS, 0.34}, {IQ2_XS, 0.3}, {IQ2_S, 0.27}, {IQ3_XXS, 0.21}, {IQ3_S, 0.17},
    {IQ1_S, 0.49}, {IQ1_M, 0.58}, {IQ4_NL, 0.076}, {IQ4_XS, 0.077},
});
// clang-format on

/// The same for packed weights. GPTQ and AWQ have none: they trade error in the weights for less in the
/// outputs.
constexpr auto kSchemeCosts = std::to_array<std::pair<Coding, double>>({{Coding::Nf4, 0.092},
                                                                        {Coding::Fp4, 0.12},
                                                                        {Coding::Int8, 0.0087},
                                                                        {Coding::Mxfp4, 0.11},
                                                                        {Coding::Nvfp4, 0.095},
                                                                        {Coding::Fp8E4M3, 0.026},
                                                                        {Coding::Fp8E5M2, 0.053}});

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

std::string timesText(double ratio) {
  return ratio >= 10 && ratio < 1e9 ? groupDigits(std::llround(ratio)) : rounded(ratio, 2);
}

void flagAmongPeers(std::vector<Pair*>& peers) {
  if (peers.size() < kFewestPeers) return;
  std::ranges::sort(peers, {}, excessOf);
  const double median = excessOf(peers[peers.size() / 2]);
  for (Pair* pair : peers) {
    const double factor = pair->usualError ? kAboveQuantisedPeers : kAboveOtherPeers;
    const bool isHarmless = pair->usualError && excessOf(pair) <= 1;
    if (median > 0 && excessOf(pair) > factor * median && !isHarmless && pair->suspicion.empty() &&
        pair->status != PairStatus::Close) {
      pair->suspicion =
          fmt::format("{} times the error of this role in other layers", timesText(excessOf(pair) / median));
    }
  }
}

/// Whether the same weights always give the same values: in one block type, or in a type that holds them all.
bool shouldBeExact(const Pair& pair) {
  const TensorInfo& a = *pair.sides[kA].tensor;
  const TensorInfo& b = *pair.sides[kB].tensor;
  const bool widens = !a.recipe && !b.recipe && (a.dtype == BF16 || a.dtype == F16) && b.dtype == F32;
  return a.dtypeName() == b.dtypeName() || (widens && !pair.isCalculated());
}

/// Where most such pairs of two dtypes agree, all should.
void flagAmongExact(std::vector<Pair>& pairs) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Pair*>> byDTypes;
  for (Pair& pair : pairs)
    if (pair.difference && pair.usualError && shouldBeExact(pair))
      byDTypes[{pair.sides[kA].tensor->dtypeName(), pair.sides[kB].tensor->dtypeName()}].push_back(&pair);
  for (const auto& [dtypes, alike] : byDTypes) {
    if (2 * std::ranges::count(alike, PairStatus::Identical, &Pair::status) < std::ssize(alike)) continue;
    for (Pair* pair : alike) {
      if (pair->status != PairStatus::Changed) continue;
      pair->shouldBeExact = true;
      if (pair->suspicion.empty())
        pair->suspicion =
            fmt::format("other {} pairs are identical, so {} does not explain this", dtypes.first,
                        dtypes.first == dtypes.second ? "quantising" : "rounding");
    }
  }
}

}  // namespace

std::optional<double> roundingErrorOf(const TensorInfo& tensor) {
  const auto lookUp = [](const auto& table, const auto& key) {
    const auto* row = std::ranges::find_if(table, [&](const auto& each) { return each.first == key; });
    return row == table.end() ? std::nullopt : std::optional(row->second);
  };
  if (!tensor.caveat.empty()) return std::nullopt;
  return tensor.isPackedWeight() ? lookUp(kSchemeCosts, tensor.recipe->coding) : lookUp(kCosts, tensor.dtype);
}

std::optional<double> usualError(const TensorInfo& a, const TensorInfo& b) {
  const auto costA = roundingErrorOf(a);
  const auto costB = roundingErrorOf(b);
  const bool isSamePlainType =
      a.dtypeName() == b.dtypeName() && !traitsOf(a.dtype).hasBlocks() && !a.isPackedWeight();
  if (!costA || !costB || isSamePlainType) return std::nullopt;
  return std::hypot(*costA, *costB);
}

bool isPartlyWrecked(const Pair& pair) {
  if (!pair.difference || pair.usualError.value_or(0) > 0.2) return false;
  const Difference& found = *pair.difference;
  const auto size = static_cast<double>(found.squaresOfA);
  // Rows that are next to nothing may be rounded to zeros.
  const bool inTiles = found.wreckedSquares > 1e-4 * size && 2 * found.wreckedValues < found.finite;
  const bool inValues =
      found.unequal > 0 &&
      2 * found.unequal<found.finite&& static_cast<double>(found.squares) / found.unequal> size /
          found.finite / 4;
  return inTiles || inValues;
}

bool isBeyondDTypes(const Pair& pair) {
  if (!pair.usualError || pair.shouldBeExact || isPartlyWrecked(pair) ||
      (pair.difference && pair.difference->unequalNotFinite > 0))
    return true;
  return excessOf(&pair) >
         (pair.suspicion.empty() ? mostExcessOf(pair) : std::min(mostExcessOf(pair), kAboveQuantisedPeers));
}

void flagOutliers(std::vector<Pair>& pairs) {
  std::map<std::tuple<std::string_view, std::string, bool>, std::vector<Pair*>> byRole;
  for (Pair& pair : pairs) {
    pair.suspicion.clear();
    if (!pair.difference) continue;
    if (pair.difference->unequalNotFinite > 0) {
      pair.suspicion = fmt::format("NaN or Inf on one side only, in {}",
                                   plural(pair.difference->unequalNotFinite, "place"));
    } else if (pair.usualError && excessOf(&pair) > mostExcessOf(pair) && pair.status != PairStatus::Close) {
      pair.suspicion = fmt::format("{} times the usual error of these dtypes", timesText(excessOf(&pair)));
    } else if (pair.usualError && pair.status == PairStatus::Changed && isPartlyWrecked(pair)) {
      pair.suspicion = "a part of it is nothing like its source";
    }
    const SplitName role = splitAtLayer(pair.mainSide().tensor->name);
    if (role.layer) byRole[{role.stack, role.rest, pair.usualError.has_value()}].push_back(&pair);
  }
  for (auto& [role, peers] : byRole) flagAmongPeers(peers);
  flagAmongExact(pairs);
}

}  // namespace loupe
