#include "model/answers/compare/matcher.h"

#include <algorithm>

#include "model/answers/compare/usual_error.h"
#include "model/answers/tracing/tracing.h"
#include "model/base/io/errand.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

using Step = Transform::Kind;

/// Says `join` and `into` in the target's own positions, for a piece of that shape. Nothing if it does not
/// fit.
std::optional<Transforms> placeFor(const Transforms& steps, const Shape& piece, Shape target) {
  Transforms place;
  for (Transform step : steps) {
    if (!step.isOfPartner()) continue;
    if (step.kind != Step::Expert) {
      const auto axis = axisIn(target, step.whole(0));
      const auto axisOfPiece = axisIn(piece, step.whole(0));
      if (!axis || !axisOfPiece) return std::nullopt;
      const int64_t count = step.arguments.size() > 2 ? step.whole(2) : piece[*axisOfPiece];
      const double start = step.arguments[1] * (step.kind == Step::Join ? count : 1);
      if (std::abs(start) > target[*axis]) return std::nullopt;
      step = Transform::of(Step::Into, *axis, start < 0 ? start + target[*axis] : start, count);
    }
    const auto after = step.shapeAfter(target);
    if (!after) return std::nullopt;
    target = *after;
    place.push_back(std::move(step));
  }
  return place;
}

bool areTransposedByExport(const TensorInfo& a, const TensorInfo& b) {
  return a.isTransposedByExport() != b.isTransposedByExport() && a.shape == reversed(b.shape);
}

double storageNoiseOf(const TensorInfo& tensor) {
  // As much as four bits cost, where the cost is not known.
  constexpr double kUnknownNoise = 0.15;
  return roundingErrorOf(tensor).value_or(
      tensor.recipe || !isInteger(traitsOf(tensor.dtype).kind) ? kUnknownNoise : 0);
}

/// Converters cut an embedding's spare rows off, or pad it with zeros. That leaves a few rows of one side
/// with no partner, and no other piece to take them. Gives a hint if it says so in the transforms.
std::string restateAsResizing(TracedPiece& piece, const Shape& tallest) {
  const Shape& before = piece.source->shape;
  const Shape& after = piece.target->shape;
  if (before != tallest || after.size() != 2 || before[1] != after[1] ||
      10 * std::abs(before[0] - after[0]) > before[0])
    return {};
  const auto isRows = [](const Transforms& steps) {
    return !steps.empty() && steps.front().arguments.size() == 3 && steps.front().whole(0) == 0;
  };
  if (piece.place.empty() && isRows(piece.transforms) && piece.transforms.front().kind == Step::Slice) {
    piece.transforms.front() = Transform::of(Step::Trim, after[0], piece.transforms.front().whole(1));
    return fmt::format("{} of the source were cut off, presumably as spare",
                       plural(before[0] - after[0], "row"));
  }
  if (isRows(piece.place) && piece.place.front().whole(1) == 0 &&
      std::ranges::all_of(piece.transforms, &Transform::calculates)) {
    piece.transforms.push_back(Transform::of(Step::Pad, after[0]));
    piece.place.clear();
  }
  return {};
}

}  // namespace

void judgeHeaders(Pair& pair, const CompareOptions& options) {
  const auto& [a, b] = pair.sides;
  const bool sameShape =
      options.strict ? a.shape() == b.shape() : withoutOnes(a.shape()) == withoutOnes(b.shape());
  pair.status = sameShape ? PairStatus::SameShape : PairStatus::OtherShape;
  if (sameShape && options.strict && a.tensor->dtypeName() != b.tensor->dtypeName())
    pair.status = PairStatus::OtherDType;
  pair.usualError = usualError(*a.tensor, *b.tensor);
  if (options.headersOnly) return;
  const TensorInfo* faulty = a.tensor->fault ? a.tensor : b.tensor;
  pair.pending = !faulty->fault;
  if (faulty->fault && sameShape) {
    pair.status = PairStatus::Unreadable;
    pair.hint = fmt::format("in {}, {}", a.tensor->fault ? "A" : "B", faulty->fault->message);
  }
}

Matcher::Matcher(Comparison& comparison, const Work& work)
    : comparison_(comparison),
      work_(work),
      sides_{Inventory(*comparison.checkpoints[kA]), Inventory(*comparison.checkpoints[kB])} {}

void Matcher::pairByName(bool exactly) {
  for (const TensorInfo& tensor : sides_[kA].checkpoint().tensors) {
    if (!sides_[kA].isUntouched(tensor)) continue;
    for (const TensorInfo* partner : sides_[kB].named(tensor.name)) {
      if (!sides_[kB].isUntouched(*partner) || (exactly && partner->name != tensor.name)) continue;
      std::array<PairSide, 2> sides{PairSide{&tensor}, PairSide{partner}};
      const bool turns = comparison_.options.appliesTransforms && areTransposedByExport(tensor, *partner);
      if (turns) sides[comparison_.source].transforms.push_back({Step::Transpose});
      add(kA, sides[kA], sides[kB], turns ? PairedBy::Family : PairedBy::Name);
      break;
    }
  }
}

void Matcher::pairByRules(const Family& family, size_t from, PairedBy by) {
  if (family.rules.empty()) return;
  pairByRenamings([&](const TensorInfo& tensor) { return family.rules.renamings(tensor.name, family.sizes); },
                  from, by);
}

void Matcher::pairByRenamings(const std::function<std::vector<Renaming>(const TensorInfo&)>& renamingsOf,
                              size_t from, PairedBy by) {
  const CompareOptions& options = comparison_.options;
  for (const TensorInfo& tensor : sides_[from].checkpoint().tensors) {
    work_.throwIfStopped();
    if (!sides_[from].isUntouched(tensor)) continue;
    for (Renaming& renaming : renamingsOf(tensor)) {
      const bool onlySelects = by == PairedBy::Family && !options.appliesTransforms;
      if (onlySelects) std::erase_if(renaming.transforms, std::not_fn(&Transform::selects));
      // Where a tensor should have been cut or padded, the shapes will tell.
      std::erase_if(renaming.leftOut, [&](const std::string& text) {
        const Transform step{Transform::kindOf(text)};
        return step.kind == Step::Trim || step.kind == Step::Pad || (onlySelects && !step.selects());
      });
      // The values can tell what the settings do not.
      if (!renaming.leftOut.empty() && by == PairedBy::Family && options.infers && !options.headersOnly)
        break;
      if (follow(from, tensor, renaming, by) && sides_[from].valuesLeft(tensor) == 0) break;
    }
  }
}

bool Matcher::follow(size_t from, const TensorInfo& tensor, const Renaming& renaming, PairedBy by) {
  PairSide source{&tensor};
  if (by == PairedBy::Family && tensor.isTransposedByExport()) source.transforms.push_back({Step::Transpose});
  std::string hint = renaming.leftOut.empty()
                         ? ""
                         : renaming.leftOut.front() + " was left out, since no setting gives its numbers";
  for (const Transform& step : renaming.transforms) {
    if (step.isOfPartner()) continue;
    const Shape shape = source.shape();
    const auto after = isSoundShape(shape) ? step.shapeAfter(shape) : std::nullopt;
    if (!after)
      hint =
          fmt::format("{} was left out, since it does not fit the shape {}", step.text(), bracketed(shape));
    else if (after != shape || (step.kind != Step::Trim && step.kind != Step::Pad))
      source.transforms.push_back(step);
  }
  if (!sides_[from].isFree(source)) return false;
  for (const TensorInfo* partner : sides_[1 - from].named(renaming.target)) {
    const auto place = placeFor(renaming.transforms, source.shape(), partner->shape);
    if (!place || !sides_[1 - from].isFree({partner, *place})) continue;
    Pair& pair = add(from, std::move(source), {partner, *place}, by);
    pair.isUnsure = !hint.empty();
    if (pair.hint.empty()) pair.hint = std::move(hint);
    return true;
  }
  return false;
}

void Matcher::pairByValues(const std::function<bool(const TensorInfo&)>& isExplained) {
  std::array<std::vector<const TensorInfo*>, 2> left;
  for (const size_t side : {comparison_.converted(), comparison_.source}) {
    for (const TensorInfo& tensor : sides_[side].checkpoint().tensors)
      if (sides_[side].isUntouched(tensor) && !isExplained(tensor)) left[side].push_back(&tensor);
    if (left[side].empty()) return;
    std::ranges::stable_sort(left[side], naturalLess, &TensorInfo::name);
  }
  // Tracing reads bits from all over, and measuring will read the rest.
  Errand::announce(missingBytesOf(sides_[kA].checkpoint(), left[kA]) +
                   missingBytesOf(sides_[kB].checkpoint(), left[kB]));
  Tracing tracing =
      traceValues(left[comparison_.source], left[comparison_.converted()], {storageNoiseOf}, work_);
  comparison_.reachedLimit = tracing.reachedLimit;
  std::unordered_map<const TensorInfo*, int> pieceCounts;
  for (const TracedPiece& piece : tracing.pieces)
    for (const TensorInfo* tensor : {piece.source, piece.target}) ++pieceCounts[tensor];
  const Shape tallest = tallestShape(sides_[comparison_.source].checkpoint());
  for (TracedPiece& piece : tracing.pieces) {
    const bool isAlone = pieceCounts[piece.source] == 1 && pieceCounts[piece.target] == 1;
    std::string hint = isAlone ? restateAsResizing(piece, tallest) : "";
    if (!comparison_.options.appliesTransforms && !std::ranges::all_of(piece.transforms, &Transform::selects))
      continue;
    add(comparison_.source, {piece.source, std::move(piece.transforms)},
        {piece.target, std::move(piece.place)}, PairedBy::Values)
        .hint = std::move(hint);
  }
}

Pair& Matcher::add(size_t from, PairSide source, PairSide target, PairedBy by) {
  Pair& pair = comparison_.pairs.emplace_back(Pair{.pairedBy = by});
  pair.sides[from] = std::move(source);
  pair.sides[1 - from] = std::move(target);
  for (const size_t side : {kA, kB}) sides_[side].take(pair.sides[side]);
  judgeHeaders(pair, comparison_.options);
  return pair;
}

Shape tallestShape(const Checkpoint& checkpoint) {
  Shape tallest;
  for (const TensorInfo& tensor : checkpoint.tensors)
    if (tensor.shape.size() == 2) tallest = std::max(tallest, tensor.shape);
  return tallest;
}

}  // namespace loupe
