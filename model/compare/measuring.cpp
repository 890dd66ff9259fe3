#include "model/compare/measuring.h"

#include <utility>

#include "model/compare/known_mistakes.h"
#include "model/compare/pairing.h"
#include "model/compare/usual_error.h"
#include "model/decode/derived_tensors.h"
#include "model/decode/stored_tensor.h"
#include "model/tensor/text.h"
#include "model/work/work.h"

namespace loupe {
namespace {

PairStatus statusOf(const Difference& difference, const CompareOptions& options) {
  if (difference.unequal == 0) return PairStatus::Identical;
  const bool close = difference.maxAbs() <= options.absoluteTolerance.value_or(-1) ||
                     difference.relativeRmse() <= options.largestRelativeRmse.value_or(-1);
  return close && difference.unequalNotFinite == 0 ? PairStatus::Close : PairStatus::Changed;
}

void markUnpaired(Pair& pair, std::string hint) {
  pair.status = pair.sides[kA].tensor ? PairStatus::OnlyA : PairStatus::OnlyB;
  pair.hint = std::move(hint);
}

/// A head that is no copy of the embedding was really lost, or really added.
void checkTie(Pair& pair, const Work& work) {
  const TensorInfo& head = *pair.mainSide().tensor;
  const Difference difference = measureDifference(*openTensor(*pair.tiedTo), *openTensor(head), work);
  const bool isCopy = difference.unequalNotFinite == 0 &&
                      difference.relativeRmse() <= 2 * usualError(head, *pair.tiedTo).value_or(0);
  const std::string embedding = printable(pair.tiedTo->name, 200);
  pair.hint = fmt::format("a tied copy of {}", embedding);
  if (!isCopy) markUnpaired(pair, fmt::format("it is no copy of {}, so the weights are not tied", embedding));
}

void measure(Pair& pair, const Comparison& comparison, const Work& work) {
  if (pair.tiedTo) return checkTie(pair, work);
  const std::array<TensorPtr, 2> tensors = openSides(pair);
  if (tensors[kA]->shape() != tensors[kB]->shape()) {
    if (pair.hint.empty()) pair.hint = findShapeMistake(pair, tensors, work);
    return;
  }
  const Difference& difference = pair.difference.emplace(measureDifference(*tensors[kA], *tensors[kB], work));
  if (pair.status == PairStatus::SameShape) pair.status = statusOf(difference, comparison.options);
  if (elementCount(pair.sides[kA].shape()) != elementCount(pair.sides[kB].shape())) {
    pair.hint =
        fmt::format("the measures cover the {} that both have", plural(tensors[kA]->shape().front(), "row"));
  } else if (difference.unequal > 0 && isDifference(pair.status)) {
    if (std::string mistake = findMistake(pair, difference, tensors, comparison.headCounts, work);
        !mistake.empty())
      pair.hint = std::move(mistake);
  }
}

}  // namespace

std::array<TensorPtr, 2> openSides(const Pair& pair) {
  const std::optional<Shape> common = commonShape(pair);
  std::array<TensorPtr, 2> tensors;
  for (const size_t side : {kA, kB}) {
    TensorPtr& tensor = tensors[side] = openTensor(*pair.sides[side].tensor);
    for (const Transform& transform : pair.sides[side].transforms) tensor = transform.apply(tensor);
    if (!common || tensor->shape() == *common) continue;
    tensor = cutOut(squeezed(tensor), wholeRegion(*common), [](size_t /*axis*/) { return true; });
  }
  return tensors;
}

void measurePairs(const Comparison& comparison, const Work& work,
                  const std::function<void(size_t, Pair)>& receive) {
  std::vector<size_t> numbers;
  std::vector<int64_t> sizes;
  for (size_t number = 0; number < comparison.pairs.size(); ++number) {
    if (!comparison.pairs[number].pending) continue;
    numbers.push_back(number);
    sizes.push_back(elementCount(comparison.pairs[number].mainSide().shape()));
  }
  std::vector<std::unique_ptr<Pair>> measured(numbers.size());
  const auto compute = [&](size_t item, const Work& part) {
    Pair& pair = *(measured[item] = std::make_unique<Pair>(comparison.pairs[numbers[item]]));
    pair.pending = false;
    const std::string error = errorIn([&] { measure(pair, comparison, part); });
    if (error.empty()) return;
    pair.status = PairStatus::Unreadable;
    pair.hint = error;
  };
  runInBatches(sizes, work, compute, [&](size_t item) {
    receive(numbers[item], std::move(*std::exchange(measured[item], nullptr)));
  });
}

void measureAll(Comparison& comparison, const Work& work) {
  measurePairs(comparison, work,
               [&](size_t number, Pair pair) { comparison.pairs[number] = std::move(pair); });
  flagOutliers(comparison.pairs);
}

}  // namespace loupe
