#include "model/answers/tracing/sheet.h"

#include <algorithm>
#include <cmath>

#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {

Sheet Sheet::of(const Shape& shape, Lines lines) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] != 1) axes.push_back(axis);
  Sheet sheet{lines, axes.size(), elementCount(shape)};
  if (axes.empty()) return sheet;
  if (lines == Lines::Values) return {lines, sheet.rank, sheet.count, 1, sheet.count, 0};
  sheet.lineAxis = axes[std::max<size_t>(axes.size(), 2) - 2];
  if (axes.size() > 1) sheet.valueAxis = axes.back();
  if (lines == Lines::Columns) std::swap(sheet.lineAxis, sheet.valueAxis);
  if (sheet.valueAxis) sheet.width = shape[*sheet.valueAxis];
  if (sheet.lineAxis) sheet.perMatrix = shape[*sheet.lineAxis];
  sheet.count /= sheet.width;
  return sheet;
}

SheetReader::SheetReader(const TensorInfo& tensor, Lines lines, const std::stop_token& stop)
    : sheet_(Sheet::of(tensor.shape, lines)), tensor_(openTensor(tensor)) {
  if (lines == Lines::Values && sheet_.rank > 0) tensor_ = reshaped(tensor_, {sheet_.count});
  reader_ = tensor_->reader(stop);
}

std::span<const float> SheetReader::start(int64_t line) {
  constexpr int64_t kBlockValues = 4096;
  constexpr size_t kMostBlocks = 256;
  const int64_t perBlock = kBlockValues / sheet_.window();
  const int64_t within = line % sheet_.perMatrix % perBlock;
  const int64_t first = line - within;
  if (blocks_.size() > kMostBlocks) blocks_.clear();
  std::vector<float>& block = blocks_[first];
  if (block.empty())
    block = read({first, std::min(perBlock, sheet_.perMatrix - first % sheet_.perMatrix)}, 0);
  return std::span(block).subspan(within * sheet_.window(), sheet_.window());
}

void SheetReader::append(int64_t line, int64_t from, std::vector<float>& values) {
  std::ranges::copy(read({.start = line}, from), std::back_inserter(values));
}

std::vector<float> SheetReader::read(Range lines, int64_t from) {
  Region matrices = wholeRegion(tensor_->shape());
  for (const auto& axis : {sheet_.lineAxis, sheet_.valueAxis})
    if (axis) matrices[*axis].count = 1;
  Region region = regionAt(indexAt(matrices, lines.start / sheet_.perMatrix));
  if (sheet_.lineAxis) region[*sheet_.lineAxis] = {lines.start % sheet_.perMatrix, lines.count};
  if (sheet_.valueAxis) region[*sheet_.valueAxis] = {from, sheet_.window()};
  std::vector<float> stored(valueCount(region));
  reader_->read(region, stored);
  std::ranges::replace_if(stored, [](float value) { return !std::isfinite(value); }, 0);
  if (!sheet_.isTransposed()) return stored;
  std::vector<float> byLine(stored.size());
  for (int64_t i = 0; i < std::ssize(stored); ++i)
    byLine[i % lines.count * sheet_.window() + i / lines.count] = stored[i];
  return byLine;
}

}  // namespace loupe
