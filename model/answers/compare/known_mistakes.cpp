#include "model/answers/compare/known_mistakes.h"

#include <algorithm>
#include <cmath>

#include "model/answers/compare/measuring.h"
#include "model/base/text/text.h"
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
bool isAccountedForRoughly(const Pair& pair, const Wide& remainingSquares, const Difference& difference) {
  const Wide size = std::max(difference.squaresOfA, difference.squaresOfB);
  const auto remaining = static_cast<double>(sqrt(std::max(remainingSquares, Wide()) / size));
  const auto before = static_cast<double>(sqrt(difference.squares / size));
  return before > 1e-5 &&
         (isAccountedFor(pair, remaining, before) || (remaining < kHalfRounding && remaining < before / 20));
}

bool expects(const PairSide& side, Kind kind) {
  return std::ranges::count(side.transforms, kind, &Transform::kind) > 0;
}

Mistake describeOffset(const Pair& pair, double offset, size_t source, std::string_view when) {
  const std::string amount = rounded(std::abs(offset), 3);
  const bool isRaised = (offset > 0) == (source == kA);
  std::string hint = fmt::format("{}B is A {}{}", when, offset < 0 ? "- " : "+ ", amount);
  if (expects(pair.sides[source], Kind::Add) && amount == "1")
    return {std::move(hint), isRaised ? "raised by 1 twice" : "not raised by 1"};
  return {std::move(hint), fmt::format("{} by {}", isRaised ? "raised" : "lowered", amount)};
}

Mistake findArithmeticMistake(const Pair& pair, const Difference& difference, size_t source) {
  const std::string_view when = pair.transformTexts().empty() ? "" : "after the transforms, ";
  const Wide offset = difference.sum / difference.finite;
  if (isAccountedForRoughly(pair, difference.squares - offset * difference.sum, difference))
    return describeOffset(pair, static_cast<double>(offset), source, when);
  for (const size_t side : {kB, kA})
    if ((side == kA ? difference.squaresOfA : difference.squaresOfB) == 0)
      return {fmt::format("{} is all zeros", side == kA ? "A" : "B"), side == source ? "" : "left as zeros"};
  const Wide factor = difference.dotProduct() / difference.squaresOfA;
  const Wide remainingShare = 1 - factor * difference.dotProduct() / difference.squaresOfB;
  if (!isAccountedForRoughly(pair, remainingShare * std::max(difference.squaresOfA, difference.squaresOfB),
                             difference))
    return {};
  const auto number = static_cast<double>(factor);
  return {fmt::format("{}B is A times {}", when, rounded(number, 4)),
          "multiplied by " + rounded(source == kA ? number : 1 / number, 4)};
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

enum class Probe : uint8_t { Middle, AllOver };

/// The error in the start of a few rows.
double errorAt(Probe probe, const std::array<TensorPtr, 2>& tensors, const Work& work) {
  Region region = wholeRegion(tensors[kA]->shape());
  for (Range& range : region)
    range.count = std::min<int64_t>(range.count, &range == &region.back() ? 256 : 1);
  if (region.size() > 1) {
    const int64_t all = tensors[kA]->shape().front();
    const int64_t rows = std::min<int64_t>(all, 12);
    // An odd step does not keep to one place in each head.
    const int64_t step = probe == Probe::Middle ? 1 : (all / rows - 1) | 1;
    region.front() = {(all - 1 - (rows - 1) * step) / 2, rows, step};
  }
  const auto keepsAll = [](size_t /*axis*/) { return true; };
  return measureDifference(*cutOut(tensors[kA], region, keepsAll), *cutOut(tensors[kB], region, keepsAll),
                           work)
      .relativeRmse();
}

/// Moving values about keeps their norm, so what remains is at least the gap between the norms.
bool mayBeShuffled(const Pair& pair, const Difference& difference, int64_t values) {
  const double gap = std::abs(static_cast<double>(sqrt(difference.squaresOfB / difference.squaresOfA)) - 1);
  return difference.finite < values || isAccountedFor(pair, gap, difference.relativeRmse());
}

/// A few rows rule most shuffles out, without reading the tensors again.
std::optional<Transform> findShuffle(const Pair& pair, const Difference& difference,
                                     const std::array<TensorPtr, 2>& tensors, size_t source,
                                     const HeadCounts& heads, const Work& work) {
  if (!mayBeShuffled(pair, difference, tensors[kA]->count())) return std::nullopt;
  for (const Transform& shuffle : shufflesFor(tensors[source]->shape(), heads)) {
    std::array<TensorPtr, 2> shuffled = tensors;
    shuffled[source] = shuffle.apply(tensors[source]);
    if (errorAt(Probe::Middle, shuffled, work) > 0.7) continue;
    // Some shuffles leave the middle rows where they are.
    if (tensors[kA]->count() > kFewToMeasureAgain &&
        errorAt(Probe::AllOver, shuffled, work) > 0.9 * errorAt(Probe::AllOver, tensors, work))
      continue;
    const double remaining = measureDifference(*shuffled[kA], *shuffled[kB], work).relativeRmse();
    if (isAccountedFor(pair, remaining, difference.relativeRmse())) return shuffle;
  }
  return std::nullopt;
}

Mistake describe(const Transform& shuffle, const Pair& pair, size_t source) {
  if (shuffle.kind == Kind::Transpose) {
    if (expects(pair.sides[source], Kind::Transpose))
      return {"the transpose was forgotten", "not transposed"};
    return {"B is A transposed", "transposed"};
  }
  if (shuffle.kind == Kind::Swap) {
    if (expects(pair.sides[source], Kind::Swap))
      return {"the swap of its halves, the scale and the shift, was forgotten",
              "left with the halves unswapped"};
    return {"B is A with its halves swapped", "stored with the halves swapped"};
  }
  const bool isRotary = shuffle.kind <= Kind::Unpermute;
  const bool undoes = shuffle.kind == Kind::Unpermute || shuffle.kind == Kind::Ungroup;
  const std::string_view what =
      isRotary ? "the rotary permutation of the rows" : "the regrouping of Q, K and V";
  const std::string_view deed = isRotary ? "permuted" : "regrouped";
  if (expects(pair.sides[source], isRotary ? Kind::Permute : Kind::Regroup)) {
    if (undoes) return {fmt::format("{} was forgotten", what), fmt::format("not {}", deed)};
    return {fmt::format("{} was done twice", what), fmt::format("{} twice", deed)};
  }
  return {fmt::format("{} was done to {} only ({})", what, (source == kA) != undoes ? "B" : "A",
                      plural(shuffle.whole(0), "head")),
          fmt::format("wrongly {}", deed)};
}

/// Tries the source without each step of its rule in turn.
Mistake findForgottenStep(const Pair& pair, size_t source, double error, const Work& work) {
  constexpr auto kSteps = std::to_array<std::pair<Kind, std::string_view>>(
      {{Kind::Reorder, "not put in ggml's order of heads"},
       {Kind::Unpermute, "not permuted"},
       {Kind::NegExp, "not turned into -exp of the source"}});
  for (const auto& [kind, deed] : kSteps) {
    if (!expects(pair.sides[source], kind)) continue;
    Pair without = pair;
    Transforms& steps = without.sides[source].transforms;
    const auto step = std::ranges::find(steps, kind, &Transform::kind);
    const std::string hint = step->text() + " was forgotten";
    steps.erase(step);
    const auto tensors = openSides(without);
    if (isAccountedFor(pair, measureDifference(*tensors[kA], *tensors[kB], work).relativeRmse(), error))
      return {hint, std::string(deed)};
  }
  return {};
}

}  // namespace

bool isAccountedFor(const Pair& pair, double remaining, double before) {
  return remaining <= 3 * pair.usualError.value_or(0) + 1e-6 && remaining < before / 2;
}

Mistake findMistake(const Pair& pair, const Difference& difference, const std::array<TensorPtr, 2>& tensors,
                    const Comparison& comparison, const Work& work) {
  if (difference.finite < kFewestValues || tensors[kA]->layout().kind == ValueKind::Complex) return {};
  const double error = difference.relativeRmse();
  const double usual = pair.usualError.value_or(0);
  // A few values, or many equal ones, may all happen to round the same way.
  if (error <= 3 * usual && (difference.finite < kManyValues || error < kHalfRounding)) return {};
  if (Mistake mistake = findArithmeticMistake(pair, difference, comparison.source); !mistake.hint.empty())
    return mistake;
  if (error < std::max(kLeastShuffleError, std::min(2 * usual, 1.0))) return {};

  const size_t source = std::ranges::all_of(pair.sides[kB].transforms, &Transform::selects) ? kA : kB;
  const Work quietly(work.withoutProgress());
  if (const auto shuffle = findShuffle(pair, difference, tensors, source, comparison.headCounts, quietly))
    return describe(*shuffle, pair, source);
  return findForgottenStep(pair, source, error, quietly);
}

Mistake findShapeMistake(const Pair& pair, const std::array<TensorPtr, 2>& tensors, const Work& work) {
  const TensorPtr a = squeezed(tensors[kA]);
  const TensorPtr b = squeezed(tensors[kB]);
  if (a->shape().size() != 2 || reversed(a->shape()) != b->shape()) return {};
  if (!isAccountedFor(pair, measureDifference(*transposed(a), *b, work).relativeRmse(), 1))
    return {"the shapes are each other's transpose"};
  return describe({Kind::Transpose}, pair, pair.sides[kB].transforms.empty() ? kA : kB);
}

}  // namespace loupe
