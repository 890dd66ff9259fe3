#include "model/answers/compare/measure/known_mistakes.h"

#include <algorithm>
#include <cmath>

#include "model/reading/decode/derived_tensors.h"

namespace loupe {
namespace {

using Kind = Transform::Kind;

/// Two numbers are always a constant or a factor apart.
constexpr int64_t kFewestValues = 4;
constexpr int64_t kManyValues = 32;
/// The most that rounding to BF16 changes a value by.
constexpr double kHalfRounding = 0.004;
/// Moving values about changes them by much more than this.
constexpr double kLeastShuffleError = 0.05;
constexpr int64_t kFewToMeasureAgain = 1 << 16;

/// Rounding to the stored dtype remains, even where both sides have the same one.
bool isAccountedForRoughly(const Match& match, const Wide& remainingSquares, const Difference& difference) {
  const Wide size = std::max(difference.referenceSquares, difference.otherSquares);
  const auto remaining = static_cast<double>(sqrt(std::max(remainingSquares, Wide()) / size));
  const auto before = static_cast<double>(sqrt(difference.squares / size));
  return before > 1e-5 &&
         (isAccountedFor(match, remaining, before) || (remaining < kHalfRounding && remaining < before / 20));
}

/// A norm's values are all near one, so a factor looks much like an offset. The one that fits better counts.
std::optional<Mistake> findArithmeticMistake(const Match& match, const Difference& difference) {
  if (difference.otherSquares == 0) return Mistake{Mistake::Kind::ConvertedIsZero};
  const Wide offset = difference.sum / difference.finite;
  const Wide leftByOffset = difference.squares - offset * difference.sum;
  const bool isOffset = isAccountedForRoughly(match, leftByOffset, difference);
  const Mistake byOffset{Mistake::Kind::Offset, static_cast<double>(offset)};
  if (difference.referenceSquares == 0) return isOffset ? std::optional(byOffset) : std::nullopt;

  const Wide factor = difference.dotProduct() / difference.referenceSquares;
  const Wide leftByFactor = difference.otherSquares - factor * difference.dotProduct();
  const Wide size = std::max(difference.referenceSquares, difference.otherSquares);
  const bool isFactor =
      isAccountedForRoughly(match, leftByFactor / difference.otherSquares * size, difference);
  // Both fit a constant exactly, and an offset is the commoner mistake.
  const bool fitsBetter = leftByFactor + difference.squares * 1e-9 < leftByOffset;
  if (isFactor && (fitsBetter || !isOffset))
    return Mistake{Mistake::Kind::Factor, static_cast<double>(factor)};
  return isOffset ? std::optional(byOffset) : std::nullopt;
}

std::vector<Transform> shufflesFor(const Shape& shape, const HeadCounts& counts) {
  if (shape.empty()) return {};
  std::vector headCounts{counts.heads, counts.keyValueHeads};
  // Layers may have heads of their own, or a gate beside each.
  for (const int64_t headSize : {8, 16, 32, 64, 80, 96, 128, 256})
    for (const int64_t heads : {shape.front() / headSize, shape.front() / headSize / 3})
      if (std::ranges::count(headCounts, heads) == 0) headCounts.push_back(heads);
  std::vector<Transform> shuffles{{Kind::Transpose}, {Kind::Swap}};
  for (const Kind kind : {Kind::Permute, Kind::Unpermute, Kind::Regroup, Kind::Ungroup})
    for (const int64_t heads : headCounts) shuffles.push_back(Transform::of(kind, heads));
  std::erase_if(shuffles, [&](const Transform& shuffle) { return shuffle.shapeAfter(shape) != shape; });
  return shuffles;
}

enum class Reach : uint8_t { Middle, AllOver };

/// The error in the start of a few rows.
double errorAt(Reach reach, const TensorPair& tensors, const Work& work) {
  Region region = wholeRegion(tensors.source->shape());
  for (Range& range : region)
    range.count = std::min<int64_t>(range.count, &range == &region.back() ? 256 : 1);
  if (region.size() > 1) {
    const int64_t all = tensors.source->shape().front();
    const int64_t rows = std::min<int64_t>(all, 12);
    // An odd step does not keep to one place in each head.
    const int64_t step = reach == Reach::Middle ? 1 : (all / rows - 1) | 1;
    region.front() = {(all - 1 - (rows - 1) * step) / 2, rows, step};
  }
  const auto keepsAll = [](size_t /*axis*/) { return true; };
  return errorBetween({cutOut(tensors.source, region, keepsAll), cutOut(tensors.converted, region, keepsAll)},
                      work);
}

/// Moving values about keeps their norm, so what remains is at least the gap between the norms.
bool mayBeShuffled(const Match& match, const Difference& difference, int64_t values) {
  const double gap =
      std::abs(static_cast<double>(sqrt(difference.otherSquares / difference.referenceSquares)) - 1);
  return difference.finite < values || isAccountedFor(match, gap, difference.relativeRmse());
}

/// A user's rule may lead from the converted side to the source, and then has its transforms there.
bool movesValuesOfConverted(const Match& match) {
  return !std::ranges::all_of(match.converted.transforms, &Transform::selects);
}

/// A few rows rule most shuffles out, without reading the tensors again.
std::optional<Mistake> findShuffle(const Match& match, const Difference& difference,
                                   const TensorPair& tensors, const HeadCounts& heads, const Work& work) {
  if (!mayBeShuffled(match, difference, tensors.source->count())) return std::nullopt;
  const bool isOfConverted = movesValuesOfConverted(match);
  for (const Transform& shuffle : shufflesFor(tensors.source->shape(), heads)) {
    TensorPair shuffled = tensors;
    TensorPtr& moved = isOfConverted ? shuffled.converted : shuffled.source;
    moved = shuffle.apply(moved);
    if (errorAt(Reach::Middle, shuffled, work) > 0.7) continue;
    // Some shuffles leave the middle rows where they are.
    if (tensors.source->count() > kFewToMeasureAgain &&
        errorAt(Reach::AllOver, shuffled, work) > 0.9 * errorAt(Reach::AllOver, tensors, work))
      continue;
    if (isAccountedFor(match, errorBetween(shuffled, work), difference.relativeRmse()))
      return Mistake{.kind = Mistake::Kind::Shuffle, .step = shuffle, .isStepOfConverted = isOfConverted};
  }
  return std::nullopt;
}

/// Tries the rule without each of those steps that no shuffle undoes.
std::optional<Mistake> findForgottenStep(const Match& match, double error, const Work& work) {
  const bool isOfConverted = movesValuesOfConverted(match);
  for (const Kind kind : {Kind::Reorder, Kind::Unpermute, Kind::NegExp}) {
    Match without = match;
    Transforms& steps = (isOfConverted ? without.converted : without.source).transforms;
    const auto step = std::ranges::find(steps, kind, &Transform::kind);
    if (step == steps.end()) continue;
    Mistake mistake{.kind = Mistake::Kind::ForgottenStep, .step = *step, .isStepOfConverted = isOfConverted};
    steps.erase(step);
    if (isAccountedFor(match, errorBetween(without.open(), work), error)) return mistake;
  }
  return std::nullopt;
}

}  // namespace

bool isAccountedFor(const Match& match, double remaining, double before) {
  return remaining <= 3 * match.usualError.value_or(0) + 1e-6 && remaining < before / 2;
}

double errorBetween(const TensorPair& tensors, const Work& work) {
  return measureDifference(*tensors.source, *tensors.converted, work).relativeRmse();
}

std::optional<Mistake> findMistake(const Match& match, const Difference& difference,
                                   const TensorPair& tensors, const HeadCounts& heads, const Work& work) {
  if (difference.finite < kFewestValues || tensors.source->layout().kind == ValueKind::Complex)
    return std::nullopt;
  const double error = difference.relativeRmse();
  const double usual = match.usualError.value_or(0);
  // A few values, or many equal ones, may all happen to round the same way.
  if (error <= 3 * usual && (difference.finite < kManyValues || error < kHalfRounding)) return std::nullopt;
  if (auto mistake = findArithmeticMistake(match, difference)) return mistake;
  if (difference.referenceSquares == 0 || error < std::max(kLeastShuffleError, std::min(2 * usual, 1.0)))
    return std::nullopt;

  const Work quietly(work.withoutProgress());
  if (auto mistake = findShuffle(match, difference, tensors, heads, quietly)) return mistake;
  return findForgottenStep(match, error, quietly);
}

std::optional<Mistake> findFactorWithinRounding(const Match& match, const Difference& difference,
                                                const RoundingSurvey& survey) {
  constexpr int64_t kFewestBlocks = 32;
  // Weights with few distinct values may all round one way, but then cost no more than others.
  constexpr double kLeastExcess = 1.05;
  const double usual = match.usualError.value_or(0);
  const bool isRoundedSoundly = survey.reversedGroups == 0 && survey.damage.values == 0;
  if (!match.isQuantised() || !isRoundedSoundly || survey.factors.blocks < kFewestBlocks ||
      difference.relativeRmse() < kLeastExcess * usual)
    return std::nullopt;

  // A quantiser that fits its scales shrinks the values by about the square of its error, and more if it
  // clips.
  const double shrinking =
      survey.mayClip ? 2 * usual * usual + std::max(0.3 * usual, 0.04) : usual * usual + 0.15 * usual;
  // The codebook types, whose order is not tested, enlarge their scales a little.
  const double growth = (survey.groups > 0 ? 0.1 : 0.3) * usual;
  const double noise = 2 * usual / std::sqrt(static_cast<double>(survey.factors.blocks));
  const double factor = survey.factors.mean();
  if (factor >= 1 - shrinking - noise && factor <= 1 + growth + noise) return std::nullopt;
  return Mistake{Mistake::Kind::Factor, match.isSourceQuantisedCopy ? 1 / factor : factor};
}

std::optional<Mistake> findShapeMistake(const Match& match, const TensorPair& tensors, const Work& work) {
  const TensorPtr source = squeezed(tensors.source);
  const TensorPtr converted = squeezed(tensors.converted);
  if (source->shape().size() != 2 || reversed(source->shape()) != converted->shape()) return std::nullopt;
  if (!isAccountedFor(match, errorBetween({transposed(source), converted}, work), 1)) return std::nullopt;
  return Mistake{.kind = Mistake::Kind::Shuffle,
                 .step = {Kind::Transpose},
                 .isStepOfConverted = movesValuesOfConverted(match)};
}

}  // namespace loupe
