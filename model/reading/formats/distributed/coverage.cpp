#include "model/reading/formats/distributed/coverage.h"

#include <algorithm>

#include "model/base/text/text.h"

namespace loupe {
namespace {

using PlacedBox = std::pair<const Index, ChunkIndex::Box>;

bool liesInside(const PlacedBox& box, const Shape& whole) {
  const auto& [start, sizes] = std::tie(box.first, box.second.shape);
  if (start.size() != whole.size() || sizes.size() != whole.size()) return false;
  for (size_t axis = 0; axis < whole.size(); ++axis)
    if (start[axis] < 0 || sizes[axis] < 0 || sizes[axis] > whole[axis] - start[axis]) return false;
  return true;
}

bool shareValues(const PlacedBox& a, const PlacedBox& b) {
  for (size_t axis = 0; axis < a.first.size(); ++axis)
    if (a.first[axis] >= b.first[axis] + b.second.shape[axis] ||
        b.first[axis] >= a.first[axis] + a.second.shape[axis])
      return false;
  return true;
}

/// Sweeps along the axis that is cut most finely, so that few boxes have to be set against each other.
const PlacedBox* findOverlappingBox(const ChunkIndex::Entry& entry) {
  if (entry.boxes.size() < 2) return nullptr;
  const Shape& first = entry.boxes.begin()->second.shape;
  size_t axis = 0;
  for (size_t other = 1; other < first.size(); ++other)
    if (entry.shape[other] / first[other] > entry.shape[axis] / first[axis]) axis = other;
  std::vector<const PlacedBox*> boxes;
  boxes.reserve(entry.boxes.size());
  for (const PlacedBox& box : entry.boxes) boxes.push_back(&box);
  std::ranges::stable_sort(boxes, {}, [&](const PlacedBox* box) { return box->first[axis]; });
  for (auto box = boxes.begin(); box != boxes.end(); ++box) {
    const int64_t end = (*box)->first[axis] + (*box)->second.shape[axis];
    for (auto later = box + 1; later != boxes.end() && (*later)->first[axis] < end; ++later)
      if (shareValues(**box, **later)) return *later;
  }
  return nullptr;
}

}  // namespace

std::string boxText(const Index& start, const Shape& shape) {
  std::vector<std::string> ranges(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    ranges[axis] = fmt::format("{}:{}", start[axis], start[axis] + shape[axis]);
  return fmt::format("[{}]", joined(ranges, ", "));
}

void checkCoverage(const ChunkIndex::Entry& entry, TensorInfo& tensor) {
  for (const PlacedBox& box : entry.boxes)
    if (!liesInside(box, entry.shape))
      return tensor.setFault(
          codes::kBadShape,
          fmt::format("its chunk of shape {} at {} does not lie within its shape {}",
                      bracketed(box.second.shape), bracketed(box.first), bracketed(entry.shape)));
  if (const PlacedBox* box = findOverlappingBox(entry))
    return tensor.setFault(codes::kOverlap, fmt::format("its chunk {} overlaps another",
                                                        boxText(box->first, box->second.shape)));
  int64_t lacking = tensor.count();
  for (const PlacedBox& box : entry.boxes) lacking -= elementCount(box.second.shape);
  if (lacking > 0)
    tensor.setFault(codes::kMissingChunk,
                    fmt::format("no chunk holds {} of its {}; some rank did not save its part",
                                groupDigits(lacking), plural(tensor.count(), "value")));
}

}  // namespace loupe
