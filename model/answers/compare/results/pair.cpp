#include "model/answers/compare/results/pair.h"

#include <algorithm>

#include "model/base/text/text.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

std::string pieceText(const Transform& piece) {
  using enum Transform::Kind;
  if (piece.kind == Expert) return fmt::format("[{}]", piece.whole(0));
  if (piece.kind == Half) return piece.whole(0) == 0 ? " (first half)" : " (second half)";
  if (piece.kind == Part && piece.arguments.size() > 3)
    return fmt::format(" ({} to {} of {})", piece.whole(1) + 1, piece.whole(1) + piece.whole(3),
                       piece.whole(2));
  if (piece.kind == Part || piece.kind == Every)
    return fmt::format(" ({} of {})", piece.whole(1) + 1, piece.whole(2));
  if (piece.kind == Pick)
    return fmt::format(" ({}:{} of each group)", piece.whole(2), piece.whole(2) + piece.whole(3));
  if (piece.arguments.size() > 3) return fmt::format(" (from {})", piece.whole(1));
  return fmt::format("[{}{}:{}]", piece.whole(0) == 0 ? "" : "…, ", piece.whole(1),
                     piece.whole(1) + piece.whole(2));
}

PairStatus statusOfEqualShapes(const std::optional<Measurement>& measurement) {
  if (!measurement) return PairStatus::SameShape;
  switch (measurement->kind) {
    case Measurement::Kind::Identical:
    case Measurement::Kind::IdenticalByHash: return PairStatus::Identical;
    case Measurement::Kind::Close: return PairStatus::Close;
    default: return PairStatus::Changed;
  }
}

}  // namespace

Shape PairSide::shape() const {
  return shapeAfter(transforms, tensor->shape);
}

std::string PairSide::label() const {
  std::string text = tensor ? printable(tensor->name, 300) : "";
  for (const Transform& transform : transforms)
    if (transform.takesPiece()) text += pieceText(transform);
  return text;
}

bool PairSide::hasTransform(Transform::Kind kind) const {
  return std::ranges::count(transforms, kind, &Transform::kind) > 0;
}

TensorPtr PairSide::open() const {
  TensorPtr values = openTensor(*tensor);
  for (const Transform& transform : transforms) values = transform.apply(values);
  return values;
}

bool Match::isQuantised() const {
  return std::ranges::any_of(sides(),
                             [](const PairSide& side) { return side.tensor && side.tensor->hasScales(); });
}

bool Match::isCalculated() const {
  return std::ranges::any_of(source.transforms, &Transform::calculates) ||
         std::ranges::any_of(converted.transforms, &Transform::calculates);
}

std::optional<Shape> Match::commonShape() const {
  Shape before = source.shape();
  Shape after = converted.shape();
  if (before == after) return before;
  before = withoutOnes(before);
  after = withoutOnes(after);
  if (before == after) return before;
  const bool differInRowsOnly =
      before.size() == after.size() && std::equal(before.begin() + 1, before.end(), after.begin() + 1);
  if (!differInRowsOnly) return std::nullopt;
  before.front() = std::min(before.front(), after.front());
  return before;
}

TensorPair Match::open() const {
  const std::optional<Shape> common = commonShape();
  const auto inCommonShape = [&](const PairSide& side) {
    TensorPtr tensor = side.open();
    if (!common || tensor->shape() == *common) return tensor;
    return cutOut(squeezed(tensor), wholeRegion(*common), [](size_t /*axis*/) { return true; });
  };
  return {inCommonShape(source), inCommonShape(converted)};
}

std::array<TensorPtr, 2> Match::inOrderOfSides(TensorPair tensors) const {
  if (sourceSide == kB) std::swap(tensors.source, tensors.converted);
  return {std::move(tensors.source), std::move(tensors.converted)};
}

bool isDifference(PairStatus status) {
  using enum PairStatus;
  return status != Identical && status != Close && status != SameShape && status != Explained;
}

PairStatus Pair::status() const {
  const auto wasFound = [this](Measurement::Kind found) { return measurement && measurement->kind == found; };
  if (wasFound(Measurement::Kind::Unreadable)) return PairStatus::Unreadable;
  const PairStatus unpaired = side(kA).tensor ? PairStatus::OnlyA : PairStatus::OnlyB;
  switch (kind) {
    case Kind::SameShape: return statusOfEqualShapes(measurement);
    case Kind::OtherShape: return PairStatus::OtherShape;
    case Kind::OtherDType: return PairStatus::OtherDType;
    case Kind::Damaged: return PairStatus::Unreadable;
    case Kind::Unpaired:
    case Kind::UnpairedInPart: return unpaired;
    case Kind::MayBeTied: return wasFound(Measurement::Kind::NoTiedCopy) ? unpaired : PairStatus::Explained;
    case Kind::LeftByOwnRules:
    case Kind::Explained: break;
  }
  return PairStatus::Explained;
}

const Difference* Pair::difference() const {
  return measurement && measurement->difference ? &*measurement->difference : nullptr;
}

const Mistake* Pair::mistake() const {
  return measurement && measurement->mistake ? &*measurement->mistake : nullptr;
}

const RoundingSurvey* Pair::survey() const {
  return measurement && measurement->survey ? &*measurement->survey : nullptr;
}

double Pair::error() const {
  const Difference* found = difference();
  if (!found) return 0;
  return isSourceQuantisedCopy ? found->reversed().relativeRmse() : found->relativeRmse();
}

std::optional<Difference> Pair::differenceFromA() const {
  const Difference* found = difference();
  if (!found) return std::nullopt;
  return sourceSide == kA ? *found : found->reversed();
}

Wide Pair::squaresBeyondRounding() const {
  const Difference found = differenceFromA().value_or(Difference());
  const double usual = usualError.value_or(0);
  return std::max(found.squares - found.referenceSquares * usual * usual, Wide());
}

}  // namespace loupe
