#include "model/answers/compare/pair/matcher.h"

#include <algorithm>

#include "model/answers/compare/results/usual_error.h"
#include "model/answers/tracing/tracing.h"
#include "model/base/io/download_context.h"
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

/// Converters cut an embedding's spare rows off, or pad it with zeros. That leaves a few rows of one side
/// with no partner, and no other piece to take them. Gives a note if it says so in the transforms.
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

Match matchOf(PairSide source, PairSide converted, const Comparison& comparison) {
  const CompareOptions& options = comparison.options;
  const TensorInfo& before = *source.tensor;
  const TensorInfo& after = *converted.tensor;
  const bool sameShape = options.strict ? source.shape() == converted.shape()
                                        : withoutOnes(source.shape()) == withoutOnes(converted.shape());
  const bool isReadable = !before.fault && !after.fault;
  const bool isQuantised = before.hasScales();
  Match match{.source = std::move(source),
              .converted = std::move(converted),
              .sourceSide = comparison.source,
              .needsValues = isReadable && !options.headersOnly,
              .isSourceQuantisedCopy = !comparison.knowsItsSource() && isQuantised &&
                                       roundingErrorOf(before) > roundingErrorOf(after),
              .usualError = usualError(before, after)};
  if (!sameShape)
    match.kind = Match::Kind::OtherShape;
  else if (!isReadable && !options.headersOnly)
    match.kind = Match::Kind::Damaged;
  else if (options.strict && !match.haveOneDType())
    match.kind = Match::Kind::OtherDType;
  return match;
}

Matcher::Matcher(Comparison& comparison, const Work& work)
    : comparison_(comparison),
      work_(work),
      sides_{Inventory(*comparison.checkpoints[kA]), Inventory(*comparison.checkpoints[kB])} {}

void Matcher::pairByName() {
  const Inventory& sources = sides_[comparison_.source];
  const Inventory& converted = sides_[comparison_.converted()];
  for (const bool allowsOtherWrappers : {false, true}) {
    for (const TensorInfo& tensor : sources.checkpoint().tensors) {
      if (!sources.isUntouched(tensor)) continue;
      const std::vector<const TensorInfo*> namesakes = converted.named(tensor.name);
      const auto partner = std::ranges::find_if(namesakes, [&](const TensorInfo* each) {
        return converted.isUntouched(*each) && (allowsOtherWrappers || each->name == tensor.name);
      });
      if (partner != namesakes.end()) pairNamesakes(tensor, **partner);
    }
  }
}

void Matcher::pairNamesakes(const TensorInfo& ofSource, const TensorInfo& ofConverted) {
  if (comparison_.options.appliesTransforms && areTransposedByExport(ofSource, ofConverted))
    add(comparison_.source, {&ofSource, {{Step::Transpose}}}, {&ofConverted}, PairedBy::Family);
  else
    add(comparison_.source, {&ofSource}, {&ofConverted}, PairedBy::Name);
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
  std::string note = renaming.leftOut.empty()
                         ? ""
                         : renaming.leftOut.front() + " was left out, since no setting gives its numbers";
  for (const Transform& step : renaming.transforms) {
    if (step.isOfPartner()) continue;
    const Shape shape = source.shape();
    const auto after = isSoundShape(shape) ? step.shapeAfter(shape) : std::nullopt;
    if (!after)
      note =
          fmt::format("{} was left out, since it does not fit the shape {}", step.text(), bracketed(shape));
    else if (after != shape || (step.kind != Step::Trim && step.kind != Step::Pad))
      source.transforms.push_back(step);
  }
  if (!sides_[from].isFree(source)) return false;
  for (const TensorInfo* partner : sides_[1 - from].named(renaming.target)) {
    const auto place = placeFor(renaming.transforms, source.shape(), partner->shape);
    if (!place || !sides_[1 - from].isFree({partner, *place})) continue;
    Match& match = add(from, std::move(source), {partner, *place}, by);
    match.isUnsure = !note.empty();
    match.note = std::move(note);
    return true;
  }
  return false;
}

/// It takes only what names and rules have left. Otherwise swapped gate and up weights would pair by their
/// values, and hide the fault.
void Matcher::pairByValues(const std::function<bool(const TensorInfo&)>& isExplained) {
  std::array<std::vector<const TensorInfo*>, 2> left;
  for (const size_t side : {comparison_.converted(), comparison_.source}) {
    for (const TensorInfo& tensor : sides_[side].checkpoint().tensors)
      if (sides_[side].isUntouched(tensor) && !isExplained(tensor)) left[side].push_back(&tensor);
    if (left[side].empty()) return;
    std::ranges::stable_sort(left[side], naturalLess, &TensorInfo::name);
  }
  // Tracing reads bits from all over, and measuring will read the rest.
  DownloadContext::announce(missingBytesOf(sides_[kA].checkpoint(), left[kA]) +
                            missingBytesOf(sides_[kB].checkpoint(), left[kB]));
  Tracing tracing =
      traceValues(left[comparison_.source], left[comparison_.converted()], {assumedRoundingOf}, work_);
  comparison_.reachedLimit = tracing.reachedLimit;
  std::unordered_map<const TensorInfo*, int> pieceCounts;
  for (const TracedPiece& piece : tracing.pieces)
    for (const TensorInfo* tensor : {piece.source, piece.target}) ++pieceCounts[tensor];
  const Shape tallest = tallestShape(sides_[comparison_.source].checkpoint());
  for (TracedPiece& piece : tracing.pieces) {
    const bool isAlone = pieceCounts[piece.source] == 1 && pieceCounts[piece.target] == 1;
    std::string note = isAlone ? restateAsResizing(piece, tallest) : "";
    if (!comparison_.options.appliesTransforms && !std::ranges::all_of(piece.transforms, &Transform::selects))
      continue;
    add(comparison_.source, {piece.source, std::move(piece.transforms)},
        {piece.target, std::move(piece.place)}, PairedBy::Values)
        .note = std::move(note);
  }
}

Match& Matcher::add(size_t from, PairSide first, PairSide second, PairedBy by) {
  sides_[from].take(first);
  sides_[1 - from].take(second);
  if (from != comparison_.source) std::swap(first, second);
  Match& match =
      comparison_.pairs.emplace_back(Pair{matchOf(std::move(first), std::move(second), comparison_)});
  match.pairedBy = by;
  return match;
}

Shape tallestShape(const Checkpoint& checkpoint) {
  Shape tallest;
  for (const TensorInfo& tensor : checkpoint.tensors)
    if (tensor.shape.size() == 2) tallest = std::max(tallest, tensor.shape);
  return tallest;
}

}  // namespace loupe
