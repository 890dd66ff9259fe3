#include "model/answers/compare/measuring.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/divergence.h"
#include "model/answers/compare/importance.h"
#include "model/answers/compare/known_mistakes.h"
#include "model/answers/compare/misplaced.h"
#include "model/answers/compare/pairing.h"
#include "model/answers/compare/same_files.h"
#include "model/answers/compare/usual_error.h"
#include "model/base/io/errand.h"
#include "model/base/text/text.h"
#include "model/base/work/work.h"
#include "model/meaning/names/role.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

/// No two programs round an exponential or a product of factors alike.
bool roundsItsOwnWay(const Pair& pair) {
  return std::ranges::any_of(pair.sides, [](const PairSide& side) {
    return std::ranges::any_of(side.transforms, [](const Transform& step) {
      return step.calculates() &&
             (step.kind != Transform::Kind::Add || step.arguments[0] != std::round(step.arguments[0]));
    });
  });
}

PairStatus statusOf(const Pair& pair, const Difference& difference, const CompareOptions& options) {
  constexpr double kFloatRounding = 3e-7;
  if (difference.unequal == 0) return PairStatus::Identical;
  const bool close = difference.maxAbs() <= options.absoluteTolerance.value_or(-1) ||
                     difference.relativeRmse() <= options.largestRelativeRmse.value_or(-1) ||
                     (difference.relativeRmse() <= kFloatRounding && roundsItsOwnWay(pair));
  return close && difference.unequalNotFinite == 0 ? PairStatus::Close : PairStatus::Changed;
}

void markUnpaired(Pair& pair, std::string hint) {
  pair.status = pair.sides[kA].tensor ? PairStatus::OnlyA : PairStatus::OnlyB;
  pair.hint = std::move(hint);
}

/// A head that is no copy of the embedding was really lost, or really added.
void checkTie(Pair& pair, const Work& work) {
  const TensorInfo& head = *pair.mainSide().tensor;
  const Difference difference =
      measureDifference(*openTensor(*pair.tiedTo), *openSide(pair.mainSide()), work);
  const bool isCopy = difference.unequalNotFinite == 0 &&
                      difference.relativeRmse() <= 2 * usualError(head, *pair.tiedTo).value_or(0);
  const std::string embedding = printable(pair.tiedTo->name, 200);
  pair.hint = fmt::format("a tied copy of {}", embedding);
  if (isCopy) return;
  markUnpaired(pair, isOutputHead(head.name)
                         ? fmt::format("it is no copy of {}, so the weights are not tied", embedding)
                         : "");
}

void measure(Pair& pair, const Comparison& comparison, const Work& work) {
  if (pair.tiedTo) return checkTie(pair, work);
  const std::array<TensorPtr, 2> tensors = openSides(pair);
  const auto note = [&](Mistake mistake) {
    if (!mistake.hint.empty()) pair.hint = std::move(mistake.hint);
    pair.mistake = std::move(mistake.deed);
  };
  if (tensors[kA]->shape() != tensors[kB]->shape()) {
    if (pair.hint.empty()) note(findShapeMistake(pair, tensors, work));
    return;
  }
  const Difference& difference = pair.difference.emplace(measureDifference(*tensors[kA], *tensors[kB], work));
  if (comparison.isOfDumps)
    pair.rounding = std::max(sampledRounding(*tensors[kA], work), sampledRounding(*tensors[kB], work));
  if (const auto& importance = comparison.options.importance)
    pair.weightedError = weightedError(tensors, importance->weightsFor(pair), work.withoutProgress());
  if (pair.status == PairStatus::SameShape) pair.status = statusOf(pair, difference, comparison.options);
  if (elementCount(pair.sides[kA].shape()) != elementCount(pair.sides[kB].shape())) {
    pair.hint =
        fmt::format("the measures cover the {} that both have", plural(tensors[kA]->shape().front(), "row"));
  } else if (difference.unequal > 0 && isDifference(pair.status)) {
    note(findMistake(pair, difference, tensors, comparison, work));
  }
}

int64_t missingBytesOfPending(const Comparison& comparison) {
  int64_t missing = 0;
  for (const size_t side : {kA, kB}) {
    TensorList tensors;
    for (const Pair& pair : comparison.pairs)
      if (pair.pending && pair.sides[side].tensor) tensors.push_back(pair.sides[side].tensor);
    std::ranges::sort(tensors);
    tensors.erase(std::ranges::unique(tensors).begin(), tensors.end());
    missing += missingBytesOf(*comparison.checkpoints[side], tensors);
  }
  return missing;
}

}  // namespace

TensorPtr openSide(const PairSide& side) {
  TensorPtr tensor = openTensor(*side.tensor);
  for (const Transform& transform : side.transforms) tensor = transform.apply(tensor);
  return tensor;
}

std::array<TensorPtr, 2> openSides(const Pair& pair) {
  const std::optional<Shape> common = commonShape(pair);
  std::array<TensorPtr, 2> tensors;
  for (const size_t side : {kA, kB}) {
    TensorPtr& tensor = tensors[side] = openSide(pair.sides[side]);
    if (!common || tensor->shape() == *common) continue;
    tensor = cutOut(squeezed(tensor), wholeRegion(*common), [](size_t /*axis*/) { return true; });
  }
  return tensors;
}

void measurePairs(Comparison& comparison, const Work& work, const std::function<void(size_t)>& announce) {
  settleByHashes(comparison, announce);
  Errand::announce(missingBytesOfPending(comparison));
  std::vector<size_t> numbers;
  std::vector<int64_t> sizes;
  for (size_t number = 0; number < comparison.pairs.size(); ++number) {
    if (!comparison.pairs[number].pending) continue;
    numbers.push_back(number);
    sizes.push_back(elementCount(comparison.pairs[number].mainSide().shape()));
  }

  const auto compute = [&](size_t item, const Work& part) {
    Pair& pair = comparison.pairs[numbers[item]];
    pair.pending = false;
    const std::string error = errorIn([&] { measure(pair, comparison, part); });
    if (error.empty()) return;
    pair.status = PairStatus::Unreadable;
    pair.hint = error;
  };
  runInBatches(sizes, work, compute, [&](size_t item) { announce(numbers[item]); });
  std::ranges::for_each(explainMisplaced(comparison.pairs, comparison.source, work.withoutProgress()),
                        announce);
}

void judgeErrors(Comparison& comparison) {
  if (comparison.isOfDumps) return traceDivergence(comparison);
  flagOutliers(comparison.pairs);
}

void measureAll(Comparison& comparison, const Work& work) {
  measurePairs(comparison, work, [](size_t /*number*/) {});
  judgeErrors(comparison);
}

}  // namespace loupe
