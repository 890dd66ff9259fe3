#include "model/answers/tracing/segment_transforms.h"

#include <algorithm>

namespace loupe {
namespace {

bool selectsAlike(const Transform& transform, const Shape& shape, size_t axis, const StridedRange& range) {
  const auto positions = transform.positionsIn(shape);
  if (!positions || positions->axis != axis || positions->count != range.size()) return false;
  for (int64_t number = 0; number < positions->count; ++number)
    if (positions->at(number) != range.at(number)) return false;
  return true;
}

/// The transforms that people know by name, with the numbers that the range suggests.
Transforms namedTransformsLike(const StridedRange& range, size_t axis) {
  using enum Transform::Kind;
  const auto& loops = range.loops;
  const int64_t outer = loops.empty() ? 1 : loops.front().count;
  const int64_t middle = loops.size() > 1 ? loops[1].count : 1;
  const int64_t inner = loops.size() > 2 ? loops[2].count : 1;
  Transforms named{Transform::of(Half, 0), Transform::of(Half, 1)};
  for (const int64_t heads : {outer, int64_t{1}})
    for (const Transform::Kind kind : {Permute, Unpermute}) named.push_back(Transform::of(kind, heads));
  if (inner > 1) named.insert(named.end(), {Transform::of(Regroup, middle), Transform::of(Ungroup, outer)});
  named.push_back(Transform::of(Reorder, axis, middle, outer, inner));
  if (loops.size() == 1 && loops.front().step > 1)
    named.push_back(Transform::of(Every, axis, range.start, loops.front().step));
  if (loops.size() == 2) named.push_back(Transform::of(Pick, axis, outer, range.start, middle));
  return named;
}

void addRange(const StridedRange& range, const Shape& shape, size_t axis, Transforms& transforms) {
  if (range.isRun() && range.size() == shape[axis]) return;
  const Transforms named = namedTransformsLike(range, axis);
  const auto found = std::ranges::find_if(
      named, [&](const Transform& each) { return selectsAlike(each, shape, axis, range); });
  Transform slice = Transform::of(Transform::Kind::Slice, axis, range.start);
  for (const StridedRange::Loop& loop : range.loops.empty() ? StridedRange::run(0, 1).loops : range.loops)
    slice.arguments.insert(slice.arguments.end(),
                           {static_cast<double>(loop.count), static_cast<double>(loop.step)});
  if (slice.arguments.back() == 1) slice.arguments.pop_back();
  transforms.push_back(found == named.end() ? slice : *found);
}

/// The transforms that select these lines of the target, and the shape that the lines have as rows.
std::optional<std::pair<Transforms, Shape>> placeIn(const TensorInfo& target, const LineGeometry& geometry,
                                                    int64_t first, int64_t count) {
  using enum Transform::Kind;
  if (count == geometry.count) {
    const Shape shape = geometry.rank > 0 ? withoutOnes(target.shape) : Shape{1};
    return {{{}, geometry.isTransposed() ? shapeAfter({{Transpose}}, shape) : shape}};
  }
  if (geometry.rank <= 2)
    return {{{Transform::of(Into, geometry.lineAxis.value_or(0), first, count)}, {count, geometry.width}}};
  if (target.shape.size() != 3) return std::nullopt;
  const Transform expert = Transform::of(Expert, first / geometry.perMatrix);
  const int64_t within = first % geometry.perMatrix;
  if (count == geometry.perMatrix && within == 0) return {{{expert}, {count, geometry.width}}};
  if (within + count <= geometry.perMatrix)
    return {{{expert, Transform::of(Into, geometry.isTransposed() ? 1 : 0, within, count)},
             {count, geometry.width}}};
  if (within != 0 || count % geometry.perMatrix != 0) return std::nullopt;
  return {{{Transform::of(Into, 0, first / geometry.perMatrix, count / geometry.perMatrix)},
           {count / geometry.perMatrix, geometry.perMatrix, geometry.width}}};
}

/// Where lines change their direction or their matrix, so that no single axis says it.
Transforms throughRows(StridedRange range, const Shape& stored, const LineGeometry& from, const Shape& wanted,
                       const LineGeometry& to) {
  using enum Transform::Kind;
  Transforms transforms;
  const auto now = [&] { return shapeAfter(transforms, stored); };
  const auto reshapeTo = [&](const Shape& shape) {
    if (now() != shape) transforms.push_back({Reshape, {shape.begin(), shape.end()}});
  };
  if (from.isTransposed()) {
    reshapeTo(withoutOnes(stored));
    transforms.push_back({Transpose});
  }
  const bool isAlikeInEachMatrix =
      from.rank == 3 && now().size() == 3 && range.loops.size() > 1 &&
      range.loops.front().step == from.perMatrix && range.loops.front().count == now().front() &&
      range.loops[1].count * std::abs(range.loops[1].step) <= from.perMatrix && range.loops.size() == 2;
  if (isAlikeInEachMatrix) {
    range.loops.erase(range.loops.begin());
    addRange(range, now(), 1, transforms);
  } else if (!range.isRun() || range.size() != from.count) {
    reshapeTo({from.count, from.width});
    addRange(range, now(), 0, transforms);
  }
  if (to.isTransposed() || withoutOnes(now()) != withoutOnes(wanted)) reshapeTo(wanted);
  if (to.isTransposed()) transforms.push_back({Transpose});
  return transforms;
}

std::optional<Shape> shapeIfAllFit(const Transforms& transforms, Shape shape) {
  for (const Transform& transform : transforms) {
    const auto after = transform.shapeAfter(shape);
    if (!after) return std::nullopt;
    shape = *after;
  }
  return withoutOnes(shape);
}

}  // namespace

std::optional<TracedPiece> pieceOf(const Segment& segment, const TensorInfo& source, Lines ofSource,
                                   const TensorInfo& target, Lines ofTarget, int64_t targetLine) {
  const LineGeometry from = LineGeometry::of(source.shape, ofSource);
  const LineGeometry to = LineGeometry::of(target.shape, ofTarget);
  const auto place = placeIn(target, to, targetLine, segment.range.size());
  if (!place) return std::nullopt;
  TracedPiece piece{&source, {}, &target, place->first};
  if (ofSource != ofTarget || ofSource == Lines::Values || from.rank != to.rank || from.rank > 2)
    piece.transforms = throughRows(segment.range, source.shape, from, place->second, to);
  else if (from.lineAxis)
    addRange(segment.range, source.shape, *from.lineAxis, piece.transforms);
  if (segment.fit.change) piece.transforms.push_back(*segment.fit.change);
  const auto shape = shapeIfAllFit(piece.transforms, source.shape);
  return shape && shape == shapeIfAllFit(piece.place, target.shape) ? std::optional(piece) : std::nullopt;
}

}  // namespace loupe
