#include "model/answers/compare/measure/measuring.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/measure/casts.h"
#include "model/answers/compare/measure/importance.h"
#include "model/answers/compare/measure/known_mistakes.h"
#include "model/answers/compare/measure/misplaced.h"
#include "model/answers/compare/measure/rounding_rules.h"
#include "model/answers/compare/results/usual_error.h"
#include "model/base/io/download_context.h"
#include "model/base/text/text.h"
#include "model/base/work/work.h"
#include "model/meaning/names/role.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

using Found = Measurement::Kind;

/// No two programs round an exponential or a product of factors alike.
bool roundsItsOwnWay(const Transform& step) {
  const bool addsWholeNumber =
      step.kind == Transform::Kind::Add && step.arguments[0] == std::round(step.arguments[0]);
  return step.calculates() && !addsWholeNumber;
}

bool isWithinTolerance(const Match& match, const Difference& difference, const CompareOptions& options) {
  constexpr double kFloatRounding = 3e-7;
  if (difference.unequalNotFinite > 0) return false;
  if (difference.maxAbs() <= options.absoluteTolerance.value_or(-1)) return true;
  // The user's limit is for the number that is shown, which is relative to A.
  const double shown = (match.sourceSide == kA ? difference : difference.reversed()).relativeRmse();
  if (shown <= options.largestRelativeRmse.value_or(-1)) return true;
  const bool mayRoundOtherwise = std::ranges::any_of(match.source.transforms, roundsItsOwnWay) ||
                                 std::ranges::any_of(match.converted.transforms, roundsItsOwnWay);
  return mayRoundOtherwise && difference.relativeRmse() <= kFloatRounding;
}

/// Dumps are often widened before they are saved, so their dtype does not tell how the model rounded.
double sampledRounding(const Tensor& tensor, const Work& work) {
  constexpr int64_t kSampleValues = 4096;
  if (tensor.count() == 0 || tensor.layout().kind != ValueKind::Float) return 0;
  const Region sample = tensor.tiling(kSampleValues).tile(0);
  std::vector<float> values(valueCount(sample));
  tensor.reader(work.stop)->read(sample, values);
  return roundingShownBy(values);
}

/// A head that is no copy of the embedding was really lost, or really added.
Measurement measureTie(const Match& match, const Work& work) {
  const PairSide& head = match.mainSide();
  const Difference difference = measureDifference(*openTensor(*match.tiedTo), *head.open(), work);
  const bool isCopy = difference.unequalNotFinite == 0 &&
                      difference.relativeRmse() <= 2 * usualError(*head.tensor, *match.tiedTo).value_or(0);
  return {isCopy ? Found::TiedCopy : Found::NoTiedCopy};
}

/// In any other pair of one dtype, the rest of the values would be equal or all a little off.
bool mayBeDamagedInPart(const Difference& difference) {
  if (difference.unequal == 0 || 2 * difference.unequal >= difference.finite) return false;
  const Wide meanSquareOfChanges = difference.squares / difference.unequal;
  const Wide meanSquareOfValues = difference.referenceSquares / difference.finite;
  return meanSquareOfChanges > meanSquareOfValues / 4;
}

Measurement measureValues(const Match& match, const TensorPair& tensors, const Comparison& comparison,
                          const Work& work) {
  const bool isOfDumps = comparison.isOfDumps;
  const auto surveyBy = [&](const RoundingRule& rule, const Work& part) {
    const auto [difference, survey] = surveyDifference(*tensors.source, *tensors.converted, rule, part);
    return Measurement{.difference = difference, .survey = survey};
  };
  std::optional<RoundingRule> rule = isOfDumps ? std::nullopt : roundingRuleOf(match, comparison);
  if (!rule) {
    const Difference difference = measureDifference(*tensors.source, *tensors.converted, work);
    const bool isWorthLocating = !isOfDumps && mayBeDamagedInPart(difference) && !match.usualError;
    return isWorthLocating ? surveyBy(kExactCopy, work.withoutProgress())
                           : Measurement{.difference = difference};
  }
  Measurement found = surveyBy(*rule, work);
  const int64_t damaged = found.survey ? found.survey->damage.values : 0;
  const Difference sums = found.difference.value_or(Difference());
  if (damaged == 0 || 2 * damaged >= sums.finite || !hasScaleForWholeTensor(match)) return found;
  // Such a scale makes small values coarse, in a measure that only the whole tensor tells.
  constexpr double kFloorOverRms = 0.05;
  rule->floor = kFloorOverRms * static_cast<double>(sqrt(sums.referenceSquares / sums.finite));
  return surveyBy(*rule, work.withoutProgress());
}

/// Empty unless the damage is in one row of a tensor that has a row for each token.
std::string tokenOfDamage(const Match& match, const Damage& damage, const Comparison& comparison) {
  const std::string& name = match.source.tensor->name;
  if (damage.rows != 1 || match.source.shape().size() != 2 ||
      (!isTokenEmbedding(name) && !isOutputHead(name)))
    return {};
  for (const ModelPtr& model : comparison.models)
    if (const auto& tokenizer = model->tokenizer(); tokenizer && damage.firstRow < tokenizer->size)
      return printable(tokenizer->at(damage.firstRow).text, 60);
  return {};
}

Measurement measure(const Match& match, const Comparison& comparison, const Work& work) {
  if (match.kind == Match::Kind::MayBeTied) return measureTie(match, work);
  const TensorPair tensors = match.open();
  if (tensors.source->shape() != tensors.converted->shape())
    return {.kind = Found::Incomparable,
            .mistake = match.isUnsure ? std::nullopt : findShapeMistake(match, tensors, work)};

  Measurement found = measureValues(match, tensors, comparison, work);
  const Difference difference = found.difference.value_or(Difference());
  if (difference.unequal == 0)
    found.kind = Found::Identical;
  else if (isWithinTolerance(match, difference, comparison.options))
    found.kind = Found::Close;

  if (comparison.isOfDumps)
    found.rounding =
        std::max(sampledRounding(*tensors.source, work), sampledRounding(*tensors.converted, work));
  if (const auto& importance = comparison.options.importance)
    found.weightedError =
        weightedError(match.inOrderOfSides(tensors), importance->weightsFor(match), work.withoutProgress());
  const bool coversAllValues = elementCount(match.source.shape()) == elementCount(match.converted.shape());
  if (found.kind == Found::Changed && coversAllValues)
    found.mistake = findMistake(match, difference, tensors, comparison.headCounts, work);
  if (found.kind == Found::Changed && found.survey && !found.mistake)
    found.mistake = findFactorWithinRounding(match, difference, *found.survey);
  if (found.survey) found.damagedToken = tokenOfDamage(match, found.survey->damage, comparison);
  return found;
}

/// Whether the two lie at the same place in remote files for which the Hub gives one hash.
bool areEqualByHash(const Match& match) {
  if (match.kind != Match::Kind::SameShape || match.hasTransforms()) return false;
  const TensorInfo& before = *match.source.tensor;
  const TensorInfo& after = *match.converted.tensor;
  if (!before.source || !after.source || before.recipe || after.recipe) return false;
  const std::string hash = before.source->knownHash();
  if (hash.empty() || hash != after.source->knownHash()) return false;

  const auto placeOf = [](const TensorInfo& each) {
    return std::tie(each.name, each.sourceOffset, each.dtype, each.shape, each.strides);
  };
  // Bytes that are here may be damaged, whatever hash they should have.
  const auto isAway = [](const TensorInfo& each) {
    return each.source->missingBytes({each.sourceOffset, each.extent()}) > 0;
  };
  return placeOf(before) == placeOf(after) && isAway(before) && isAway(after);
}

bool takesMuchMemory(const Match& match) {
  constexpr int64_t kLeastValues = 1 << 20;
  if (match.kind == Match::Kind::MayBeTied || elementCount(match.mainSide().shape()) < kLeastValues)
    return false;
  bool isCrosswise = false;
  errorIn([&] {
    const TensorPair tensors = match.open();
    isCrosswise = areStoredCrosswise(*tensors.source, *tensors.converted);
  });
  return isCrosswise;
}

int64_t missingBytesOfPending(const Comparison& comparison) {
  int64_t missing = 0;
  for (const size_t side : {kA, kB}) {
    TensorList tensors;
    for (const Pair& pair : comparison.pairs)
      if (pair.isPending() && pair.side(side).tensor) tensors.push_back(pair.side(side).tensor);
    std::ranges::sort(tensors);
    tensors.erase(std::ranges::unique(tensors).begin(), tensors.end());
    missing += missingBytesOf(*comparison.checkpoints[side], tensors);
  }
  return missing;
}

void measureEach(std::span<const size_t> numbers, Comparison& comparison, const Work& work,
                 const std::function<void(size_t)>& announce) {
  std::vector<int64_t> sizes(numbers.size());
  std::ranges::transform(numbers, sizes.begin(), [&](size_t number) {
    return elementCount(comparison.pairs[number].mainSide().shape());
  });
  const auto compute = [&](size_t item, const Work& part) {
    Pair& pair = comparison.pairs[numbers[item]];
    std::string failure = errorIn([&] { pair.measurement = measure(pair, comparison, part); });
    if (!failure.empty())
      pair.measurement = Measurement{.kind = Found::Unreadable, .failure = std::move(failure)};
  };
  runInBatches(sizes, work, compute, [&](size_t item) { announce(numbers[item]); });
}

}  // namespace

void measurePairs(Comparison& comparison, const Work& work, const std::function<void(size_t)>& announce) {
  std::vector<size_t> numbers;
  for (size_t number = 0; number < comparison.pairs.size(); ++number) {
    Pair& pair = comparison.pairs[number];
    if (!pair.isPending()) continue;
    if (areEqualByHash(pair)) {
      pair.measurement = Measurement{Found::IdenticalByHash};
      announce(number);
      continue;
    }
    numbers.push_back(number);
  }
  DownloadContext::announce(missingBytesOfPending(comparison));

  const auto demanding = std::ranges::stable_partition(numbers, [&](size_t number) {
    return work.threads <= kMostCrossingThreads || !takesMuchMemory(comparison.pairs[number]);
  });
  const double share = 1 - static_cast<double>(demanding.size()) / std::max<double>(numbers.size(), 1);
  measureEach({numbers.begin(), demanding.begin()}, comparison, work.part(0, share), announce);
  measureEach(demanding, comparison, work.part(share, 1).withAtMost(kMostCrossingThreads), announce);

  std::ranges::for_each(explainMisplaced(comparison.pairs, work.withoutProgress()), announce);
  if (!comparison.isOfDumps)
    std::ranges::for_each(checkDoubtfulCasts(comparison, work.withoutProgress()), announce);
}

}  // namespace loupe
