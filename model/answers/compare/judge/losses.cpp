#include "model/answers/compare/judge/losses.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/answers/compare/judge/outliers.h"
#include "model/answers/compare/measure/rounding_rules.h"
#include "model/answers/compare/results/learnt.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

bool countsTowardsError(const Pair& pair) {
  return pair.difference() != nullptr && !pair.isSetting;
}

bool isUnchangedBuffer(const Pair& pair) {
  return pair.status() == PairStatus::Identical && !holdsLearntValues(*pair.source.tensor);
}

/// Within one format, either side may be the copy. It is then the smaller one.
size_t sideOfCopy(const Comparison& comparison) {
  const bool isAQuantised = std::ranges::any_of(comparison.pairs, &Pair::isSourceQuantisedCopy);
  const auto bytesOf = [&](size_t side) {
    return comparison.checkpoints[side]->totalsOf(comparison.checkpoints[side]->allTensors()).bytes;
  };
  if (comparison.knowsItsSource()) return comparison.converted();
  return isAQuantised && bytesOf(kA) < bytesOf(kB) ? kA : kB;
}

double medianErrorOfMatrices(const Comparison& comparison) {
  std::vector<double> errors;
  for (const Pair& pair : comparison.pairs)
    if (countsTowardsError(pair) && pair.source.tensor->shape.size() > 1) errors.push_back(pair.errorFromA());
  std::ranges::sort(errors);
  return errors.empty() ? 0 : errors[errors.size() / 2];
}

}  // namespace

std::optional<double> overallErrorOf(const Comparison& comparison) {
  std::optional<Difference> whole;
  for (const Pair& pair : comparison.pairs) {
    if (!countsTowardsError(pair)) continue;
    if (!whole) whole.emplace();
    if (!isUnchangedBuffer(pair)) whole->merge(pair.differenceFromA().value_or(Difference()));
  }
  return whole ? std::optional(whole->relativeRmse()) : std::nullopt;
}

std::optional<double> overallWeightedErrorOf(const Comparison& comparison) {
  double errors = 0;
  double size = 0;
  for (const Pair& pair : comparison.pairs) {
    const std::optional<double> weighted = pair.weightedError();
    if (!weighted || !countsTowardsError(pair)) continue;
    const auto squares = static_cast<double>(pair.differenceFromA().value_or(Difference()).referenceSquares);
    errors += *weighted * *weighted * squares;
    size += squares;
  }
  return size > 0 ? std::optional(std::sqrt(errors / size)) : std::nullopt;
}

std::string lossText(const Comparison& comparison) {
  const double error = overallErrorOf(comparison).value_or(0);
  const std::string size = humanBytes(comparison.checkpoints[sideOfCopy(comparison)]->fileBytes());
  if (error == 0) return fmt::format("in {} with no error", size);
  // An embedding of large values, kept in a fine type, can hide how coarse the layers are.
  const double typical = medianErrorOfMatrices(comparison);
  return fmt::format(
      "in {} with an error of {}{}", size, rounded(error, 2),
      typical > 1.5 * error ? fmt::format(" overall and {} in the median weight", rounded(typical, 2)) : "");
}

std::string importanceText(const Comparison& comparison) {
  const Checkpoint& copy = *comparison.checkpoints[sideOfCopy(comparison)];
  const bool lacksOne =
      copy.isGguf() && !namesImportanceMatrix(copy) && std::ranges::any_of(copy.tensors, gainsFromImportance);
  return lacksOne ? "no imatrix was recorded" : "";
}

std::string unseenChangeText(std::span<const Pair* const> pairs) {
  double largest = 0;
  for (const Pair* pair : pairs) largest = std::max(largest, smallestSeenChangeOf(*pair));
  return fmt::format("a change of under {}% in such a tensor would go unseen", rounded(100 * largest, 2));
}

std::string limitsOfTestText(const Evidence& evidence) {
  if (evidence.ofUntestedOrder.empty())
    return evidence.inOrder.empty() ? "" : "a sample of each tensor keeps its order";
  std::set<std::string> types;
  for (const Pair* pair : evidence.ofUntestedOrder)
    types.insert(
        printable((pair->isSourceQuantisedCopy ? pair->source : pair->converted).tensor->dtypeName()));
  return fmt::format("the test of order does not apply to {} in {}, so {}",
                     plural(std::ssize(evidence.ofUntestedOrder), "tensor"),
                     listed({types.begin(), types.end()}, 3), unseenChangeText(evidence.ofUntestedOrder));
}

}  // namespace loupe
