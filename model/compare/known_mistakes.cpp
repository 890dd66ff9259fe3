#include "model/compare/known_mistakes.h"

#include <algorithm>
#include <cmath>

#include "model/decode/derived_tensors.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

using Kind = Transform::Kind;

/// Two numbers are always a constant or a factor apart.
constexpr int64_t kFewestValues = 4;
/// Moving values about changes them by much more than this.
constexpr double kLeastShuffleError = 0.05;

/// Whether an error that remains is only the dtypes' own, and much less than the error before.
bool isAccountedFor(const Pair& pair, double remaining, double before) {
  return remaining <= 3 * pair.usualError.value_or(0) + 1e-6 && remaining < before / 2;
}

/// Rounding to the stored dtype remains, even where both sides have the same one.
bool isAccountedForRoughly(const Pair& pair, const Wide& remainingSquares, const Difference& difference) {
  const Wide size = std::max(difference.squaresOfA, difference.squaresOfB);
  const auto remaining = static_cast<double>(sqrt(std::max(remainingSquares, Wide()) / size));
  const auto before = static_cast<double>(sqrt(difference.squares / size));
  return before > 1e-5 &&
         (isAccountedFor(pair, remaining, before) || (remaining < 0.004 && remaining < before / 20));
}

std::string findArithmeticMistake(const Pair& pair, const Difference& difference) {
  const std::string_view when = pair.transformTexts().empty() ? "" : "after the transforms, ";
  const Wide offset = difference.sum / difference.finite;
  if (isAccountedForRoughly(pair, difference.squares - offset * difference.sum, difference)) {
    return fmt::format("{}B is A {}{}", when, offset < 0 ? "- " : "+ ",
                       rounded(static_cast<double>(abs(offset)), 3));
  }
  if (difference.squaresOfB == 0) return "B is all zeros";
  if (difference.squaresOfA == 0) return "A is all zeros";
  const Wide factor = difference.dotProduct() / difference.squaresOfA;
  const Wide remainingShare = 1 - factor * difference.dotProduct() / difference.squaresOfB;
  if (isAccountedForRoughly(pair, remainingShare * std::max(difference.squaresOfA, difference.squaresOfB),
                            difference)) {
    return fmt::format("{}B is A times {}", when, rounded(static_cast<double>(factor), 4));
  }
  return {};
}

std::vector<Transform> shufflesFor(const Shape& shape, const HeadCounts& counts) {
  std::set<int64_t> headCounts{counts.heads, counts.keyValueHeads};
  if (counts.heads == 0)
    for (const int64_t headSize : {8, 16, 32, 64, 80, 96, 128, 256})
      headCounts.insert({shape.front() / headSize, shape.front() / headSize / 3});
  std::vector<Transform> shuffles{{Kind::Transpose}};
  for (const Kind kind : {Kind::Permute, Kind::Unpermute, Kind::Regroup, Kind::Ungroup})
    for (const int64_t heads : headCounts) shuffles.push_back({kind, static_cast<double>(heads)});
  std::erase_if(shuffles, [&](const Transform& shuffle) { return shuffle.shapeAfter(shape) != shape; });
  return shuffles;
}

/// A few rows, enough to rule most shuffles out without reading the tensors again.
TensorPtr probeOf(const TensorPtr& tensor) {
  Region region = wholeRegion(tensor->shape());
  for (Range& range : region)
    range.count = std::min<int64_t>(range.count, &range == &region.back() ? 256 : 1);
  if (region.size() > 1) {
    const int64_t rows = std::min<int64_t>(tensor->shape().front(), 12);
    region.front() = {(tensor->shape().front() - rows) / 2, rows};
  }
  return cutOut(tensor, region, [](size_t /*axis*/) { return true; });
}

std::string describe(const Transform& shuffle, const Pair& pair, size_t source) {
  const auto expected = [&](Kind kind) {
    return std::ranges::count(pair.sides[source].transforms, kind, &Transform::kind) > 0;
  };
  if (shuffle.kind == Kind::Transpose)
    return expected(Kind::Transpose) ? "the transpose was forgotten" : "B is A transposed";
  const bool isRotary = shuffle.kind <= Kind::Unpermute;
  const bool undoes = shuffle.kind == Kind::Unpermute || shuffle.kind == Kind::Ungroup;
  const std::string_view what =
      isRotary ? "the rotary permutation of the rows" : "the regrouping of Q, K and V";
  if (expected(isRotary ? Kind::Permute : Kind::Regroup))
    return fmt::format("{}{}", what, undoes ? " was forgotten" : " was done twice");
  return fmt::format("{} was done to {} only ({})", what, (source == kA) != undoes ? "B" : "A",
                     plural(std::llround(shuffle.amount), "head"));
}

}  // namespace

std::string findMistake(const Pair& pair, const Difference& difference,
                        const std::array<TensorPtr, 2>& tensors, const HeadCounts& counts, const Work& work) {
  if (difference.finite < kFewestValues || tensors[kA]->layout().kind == ValueKind::Complex) return {};
  if (std::string mistake = findArithmeticMistake(pair, difference); !mistake.empty()) return mistake;
  const double error = difference.relativeRmse();
  if (error < std::max(kLeastShuffleError, 2 * pair.usualError.value_or(0))) return {};

  const size_t source = std::ranges::all_of(pair.sides[kB].transforms, &Transform::selects) ? kA : kB;
  const Work quietly(work.withoutProgress());
  for (const Transform& shuffle : shufflesFor(tensors[source]->shape(), counts)) {
    std::array<TensorPtr, 2> shuffled = tensors;
    shuffled[source] = shuffle.apply(tensors[source]);
    if (measureDifference(*probeOf(shuffled[kA]), *probeOf(shuffled[kB]), quietly).relativeRmse() > 0.7)
      continue;
    if (isAccountedFor(pair, measureDifference(*shuffled[kA], *shuffled[kB], quietly).relativeRmse(), error))
      return describe(shuffle, pair, source);
  }
  return {};
}

std::string findShapeMistake(const Pair& pair, const std::array<TensorPtr, 2>& tensors, const Work& work) {
  const TensorPtr a = squeezed(tensors[kA]);
  const TensorPtr b = squeezed(tensors[kB]);
  if (a->shape().size() != 2 || reversed(a->shape()) != b->shape()) return {};
  if (!isAccountedFor(pair, measureDifference(*transposed(a), *b, work).relativeRmse(), 1))
    return "the shapes are each other's transpose";
  return describe({Kind::Transpose}, pair, pair.sides[kB].transforms.empty() ? kA : kB);
}

}  // namespace loupe
