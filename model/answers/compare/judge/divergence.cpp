#include "model/answers/compare/judge/divergence.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/answers/compare/results/pair_text.h"
#include "model/answers/compare/results/usual_error.h"
#include "model/base/text/text.h"
#include "model/meaning/names/running_order.h"

namespace loupe {
namespace {

/// Errors that build up from rounding grow by less than this from one module to the next.
constexpr double kJumpFactor = 5;
/// What a pass through a model makes of one rounding.
constexpr double kRoundingsOfPass = 10;
/// No layer shrinks the error of its input by this much.
constexpr double kOutputFactor = 100;
/// Programs differ by this much in F32, since they sum in other orders.
constexpr double kFloatNoise = 1e-6;
/// Until some pair has differed, there is nothing to tell a program's own noise by.
constexpr double kFirstHarmlessError = 1e-4;

bool keepsOrder(const Checkpoint& checkpoint) {
  const bool may = checkpoint.format == FileFormat::Numpy || checkpoint.format == FileFormat::PyTorch;
  return may && checkpoint.files.size() == 1 &&
         !std::ranges::is_sorted(checkpoint.tensors, {}, &TensorInfo::name);
}

/// What has no layer's number, and errs far more than the first layer after it, cannot have fed that layer.
void putOutputsLast(std::vector<int>& numbers, const Comparison& comparison) {
  std::vector<int> kept;
  std::vector<int> outputs;
  std::optional<double> nextError;
  for (const int number : numbers | std::views::reverse) {
    const Pair& pair = comparison.pairs[number];
    const bool isNumbered = pair.source.tensor->name.find_first_of("0123456789") != std::string::npos;
    const bool isOutput =
        !isNumbered && nextError && pair.error() > std::max(kOutputFactor * *nextError, kFirstHarmlessError);
    (isOutput ? outputs : kept).push_back(number);
    if (isNumbered) nextError = pair.error();
  }
  numbers.assign(kept.rbegin(), kept.rend());
  numbers.insert(numbers.end(), outputs.rbegin(), outputs.rend());
}

/// Orders the pairs, and says by what.
Divergence::Order putInOrder(std::vector<int>& numbers, const Comparison& comparison) {
  std::vector<std::string_view> names(numbers.size());
  std::ranges::transform(numbers, names.begin(), [&](int number) {
    return std::string_view(comparison.pairs[number].source.tensor->name);
  });
  std::vector<int> order = runningOrderOf(names);
  for (int& position : order) position = numbers[position];
  numbers = std::move(order);

  for (const size_t side : {kA, kB}) {
    const Checkpoint& checkpoint = *comparison.checkpoints[side];
    const auto tensorOf = [&](int number) { return comparison.pairs[number].side(side).tensor; };
    if (comparison.options.ordersByTime && checkpoint.isFolderOfTensors) {
      std::ranges::stable_sort(numbers, {}, [&](int number) {
        return checkpoint.files[tensorOf(number)->file].modifiedNanoseconds;
      });
      return Divergence::Order::FileTimes;
    }
    if (!comparison.options.ordersByTime && keepsOrder(checkpoint)) {
      std::ranges::stable_sort(numbers, {}, tensorOf);
      return Divergence::Order::Stored;
    }
  }
  putOutputsLast(numbers, comparison);
  return Divergence::Order::Names;
}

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
  found.order = putInOrder(found.pairs, comparison);
  found.harmlessError = harmlessErrorOf(comparison, found.pairs);
  for (const int number : found.pairs) {
    Pair& pair = comparison.pairs[number];
    if (jumps(pair, found)) {
      found.jump = number;
      pair.suspicion = Suspicion{Suspicion::Kind::FirstDivergence, found.calmError};
      break;
    }
    found.calmError = std::max(found.calmError, pair.error());
  }
  comparison.divergence = std::move(found);
}

std::string_view orderText(Divergence::Order order) {
  constexpr auto kTexts = std::to_array<std::string_view>(
      {"in their stored order", "in the order of their names", "in the order of their files' times"});
  return kTexts[static_cast<size_t>(order)];
}

std::optional<Verdict> verdictOnDumps(const Comparison& comparison) {
  if (!comparison.divergence) return std::nullopt;
  const Divergence& found = *comparison.divergence;
  const std::string basis = fmt::format("taken as activations, {}", orderText(found.order));
  if (found.jump) {
    const Pair& pair = comparison.pairs[*found.jump];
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
