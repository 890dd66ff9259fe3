#include "model/answers/tracing/line_geometry.h"

#include <algorithm>
#include <cmath>

#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {

LineGeometry LineGeometry::of(const Shape& shape, Lines lines) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] != 1) axes.push_back(axis);
  LineGeometry geometry{lines, axes.size(), elementCount(shape)};
  if (axes.empty()) return geometry;
  if (lines == Lines::Values) return {lines, geometry.rank, geometry.count, 1, geometry.count, 0};
  geometry.lineAxis = axes[std::max<size_t>(axes.size(), 2) - 2];
  if (axes.size() > 1) geometry.valueAxis = axes.back();
  if (lines == Lines::Columns) std::swap(geometry.lineAxis, geometry.valueAxis);
  if (geometry.valueAxis) geometry.width = shape[*geometry.valueAxis];
  if (geometry.lineAxis) geometry.perMatrix = shape[*geometry.lineAxis];
  geometry.count /= geometry.width;
  return geometry;
}

LineReader::LineReader(const TensorInfo& tensor, Lines lines, const std::stop_token& stop)
    : geometry_(LineGeometry::of(tensor.shape, lines)), tensor_(openTensor(tensor)) {
  if (lines == Lines::Values && geometry_.rank > 0) tensor_ = reshaped(tensor_, {geometry_.count});
  reader_ = tensor_->reader(stop);
}

std::span<const float> LineReader::start(int64_t line) {
  constexpr int64_t kBlockValues = 4096;
  constexpr size_t kMostBlocks = 256;
  const int64_t perBlock = kBlockValues / geometry_.window();
  const int64_t within = line % geometry_.perMatrix % perBlock;
  const int64_t first = line - within;
  if (blocks_.size() > kMostBlocks) blocks_.clear();
  std::vector<float>& block = blocks_[first];
  if (block.empty())
    block = read({first, std::min(perBlock, geometry_.perMatrix - first % geometry_.perMatrix)}, 0);
  return std::span(block).subspan(within * geometry_.window(), geometry_.window());
}

void LineReader::append(int64_t line, int64_t from, std::vector<float>& values) {
  std::ranges::copy(read({.start = line}, from), std::back_inserter(values));
}

std::vector<float> LineReader::read(Range lines, int64_t from) {
  Region matrices = wholeRegion(tensor_->shape());
  for (const auto& axis : {geometry_.lineAxis, geometry_.valueAxis})
    if (axis) matrices[*axis].count = 1;
  Region region = regionAt(indexAt(matrices, lines.start / geometry_.perMatrix));
  if (geometry_.lineAxis) region[*geometry_.lineAxis] = {lines.start % geometry_.perMatrix, lines.count};
  if (geometry_.valueAxis) region[*geometry_.valueAxis] = {from, geometry_.window()};
  std::vector<float> stored(valueCount(region));
  reader_->read(region, stored);
  std::ranges::replace_if(stored, [](float value) { return !std::isfinite(value); }, 0);
  if (!geometry_.isTransposed()) return stored;
  std::vector<float> byLine(stored.size());
  for (int64_t i = 0; i < std::ssize(stored); ++i)
    byLine[i % lines.count * geometry_.window() + i / lines.count] = stored[i];
  return byLine;
}

}  // namespace loupe
