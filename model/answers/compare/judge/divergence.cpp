#include "model/answers/compare/judge/divergence.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/judge/dump_order.h"
#include "model/answers/compare/results/pair_text.h"
#include "model/answers/compare/results/usual_error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

/// Errors that build up from rounding grow by less than this from one module to the next.
constexpr double kJumpFactor = 5;
/// What a pass through a model makes of one rounding.
constexpr double kRoundingsOfPass = 10;
/// Programs differ by this much in F32, since they sum in other orders.
constexpr double kFloatNoise = 1e-6;

/// The median, since inputs and embeddings often fit a coarser type than the model ran in.
double harmlessErrorOf(const Comparison& comparison, const std::vector<int>& numbers) {
  std::vector<double> roundings;
  for (const int number : numbers) {
    const Pair& pair = comparison.pairs[number];
    if (pair.status() == PairStatus::Identical) continue;
    const double sampled = pair.measurement ? pair.measurement->rounding : 0;
    roundings.push_back(std::max({kFloatNoise, sampled, roundingErrorOf(*pair.source.tensor).value_or(0),
                                  roundingErrorOf(*pair.converted.tensor).value_or(0)}));
  }
  std::ranges::sort(roundings);
  return kRoundingsOfPass * (roundings.empty() ? kFloatNoise : roundings[roundings.size() / 2]);
}

bool jumps(const Pair& pair, const Divergence& soFar) {
  if (!pair.differs()) return false;
  const double least = soFar.calmError > 0 ? kJumpFactor * soFar.calmError : kFirstHarmlessError;
  return pair.status() == PairStatus::OtherShape || pair.hasNanOnOneSide() ||
         pair.error() > std::max(least, soFar.harmlessError);
}

/// Blames the pair, or its layer if another pair there jumps too and may have run before it.
void blame(int first, const DumpOrder& order, Divergence& found, Comparison& comparison) {
  found.jump = first;
  const std::string layer = order.layerOf(first);
  std::vector<int> suspects{first};
  for (const int other : found.pairs) {
    if (other == first || layer.empty() || order.isStrayDropout(other) || order.layerOf(other) != layer)
      continue;
    if (jumps(comparison.pairs[other], found) && !order.isKnownToPrecede(first, other))
      suspects.push_back(other);
  }
  if (suspects.size() > 1) found.onlyLayer = layer;
  const auto kind =
      suspects.size() > 1 ? Suspicion::Kind::InFirstDivergentLayer : Suspicion::Kind::FirstDivergence;
  for (const int suspect : suspects) comparison.pairs[suspect].suspicion = Suspicion{kind, found.calmError};
}

Verdict verdictOfRun(const Outputs& run) {
  Verdict::Kind kind = Verdict::Kind::NotJudged;
  if (run.standing == Standing::Kept) kind = Verdict::Kind::Faithful;
  if (run.standing == Standing::Changed) kind = Verdict::Kind::Different;
  return {kind,
          Verdict::Ground::Divergence,
          {run.reason, "the errors here are over whole tensors, where a few tokens can outweigh the rest"}};
}

}  // namespace

void traceDivergence(Comparison& comparison) {
  Divergence found;
  for (int number = 0; Pair & pair : comparison.pairs) {
    pair.suspicion.reset();
    const bool isMeasured = pair.difference() != nullptr || pair.status() == PairStatus::OtherShape;
    if (isMeasured && !pair.source.tensor->isRawBits() && !pair.converted.tensor->isRawBits())
      found.pairs.push_back(number);
    ++number;
  }
  const DumpOrder order(comparison, std::move(found.pairs));
  found.order = order.basis();
  found.pairs = order.pairs();
  if (const auto& run = comparison.options.judgedRun) {
    for (const int number : found.pairs)
      if (comparison.pairs[number].source.tensor->name == run->firstWrongStep) found.jump = number;
    comparison.divergence = std::move(found);
    return;
  }
  found.harmlessError = harmlessErrorOf(comparison, found.pairs);
  std::optional<int> first;
  for (const int number : found.pairs) {
    const Pair& pair = comparison.pairs[number];
    if (!jumps(pair, found)) {
      found.calmError = std::max(found.calmError, pair.error());
    } else if (!order.isStrayDropout(number)) {
      first = number;
      break;
    } else if (!first) {
      // It is to blame only if nothing else is.
      first = number;
    }
  }
  if (first) blame(*first, order, found, comparison);
  comparison.divergence = std::move(found);
}

std::string_view orderText(Divergence::Order order) {
  constexpr auto kTexts =
      std::to_array<std::string_view>({"in their stored order", "in the order of their names and roles",
                                       "in the order of their files' times"});
  return kTexts[static_cast<size_t>(order)];
}

std::optional<Verdict> verdictOnDumps(const Comparison& comparison) {
  if (!comparison.divergence) return std::nullopt;
  if (const auto& run = comparison.options.judgedRun) return verdictOfRun(*run);
  const Divergence& found = *comparison.divergence;
  const std::string basis = fmt::format("taken as activations, {}", orderText(found.order));
  if (found.jump) {
    const Pair& pair = comparison.pairs[*found.jump];
    if (!found.onlyLayer.empty())
      return Verdict{Verdict::Kind::Different,
                     Verdict::Ground::Divergence,
                     {fmt::format("they first diverge in {}, where {}", found.onlyLayer,
                                  jumpText(pair, found.calmError)),
                      "it is not known which module ran first there", basis}};
    return Verdict{Verdict::Kind::Different,
                   Verdict::Ground::Divergence,
                   {fmt::format("they first diverge at {}, where {}", pair.source.label(),
                                jumpText(pair, found.calmError)),
                    basis}};
  }
  if (found.calmError == 0) return std::nullopt;
  const bool isComplete = std::ranges::all_of(
      comparison.pairs, [](const Pair& pair) { return pair.difference() || !pair.differs(); });
  const std::string largest = rounded(found.calmError, 2);
  if (isComplete && found.calmError <= found.harmlessError)
    return Verdict{Verdict::Kind::Faithful,
                   Verdict::Ground::Divergence,
                   {fmt::format("no error is above {}, which rounding explains", largest), basis}};
  return Verdict{
      .kind = Verdict::Kind::Different,
      .ground = Verdict::Ground::Divergence,
      .reasons = {fmt::format("no error jumps, and the largest is {}", largest), comparison.counts(), basis},
      .statesCounts = true};
}

}  // namespace loupe
