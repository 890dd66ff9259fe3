#include "model/base/tensor/region.h"

#include <fmt/ranges.h>
#include <algorithm>
#include <optional>

#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"

namespace loupe {

Region wholeRegion(const Shape& shape) {
  Region region;
  for (const int64_t size : shape) region.push_back({.count = size});
  return region;
}

Region regionAt(const Index& index) {
  Region region;
  for (const int64_t position : index) region.push_back({.start = position});
  return region;
}

int64_t valueCount(const Region& region) {
  int64_t count = 1;
  for (const Range& range : region) count *= range.count;
  return count;
}

bool liesWithin(const Region& region, const Shape& shape) {
  return std::ranges::equal(region, shape, [](const Range& range, int64_t size) {
    const auto [first, last] = std::minmax({range.start, range.at(range.count - 1)});
    return range.count > 0 && first >= 0 && last < size;
  });
}

Index indexAt(const Region& region, int64_t position) {
  expect(position >= 0 && position < valueCount(region), "a position within the region");
  Index index(region.size());
  for (size_t axis = region.size(); axis-- > 0;) {
    index[axis] = region[axis].at(position % region[axis].count);
    position /= region[axis].count;
  }
  return index;
}

Tiling::Tiling(const Region& region, int64_t tileValues)
    : Tiling(region, tileValues, Strides(region.size())) {}

Tiling::Tiling(Region region, int64_t tileValues, const Strides& strides)
    : region_(std::move(region)), axes_(axesByStride(strides)), tileShape_(region_.size()) {
  std::ranges::reverse(axes_);
  for (const size_t axis : axes_) {
    const int64_t count = region_[axis].count;
    tileShape_[axis] = std::clamp<int64_t>(count, 1, tileValues);
    tileValues /= tileShape_[axis];
    size_ *= divideRoundingUp(count, tileShape_[axis]);
  }
}

Tiling::Tiling(const Region& region, Shape tileShape) : Tiling(region, 1) {
  tileShape_ = std::move(tileShape);
  size_ = 1;
  for (const size_t axis : axes_) size_ *= divideRoundingUp(region[axis].count, tileShape_[axis]);
}

Region Tiling::tile(int64_t number) const {
  Region tile = region_;
  for (const size_t axis : axes_) {
    const Range& whole = region_[axis];
    const int64_t tilesAlong = divideRoundingUp(whole.count, tileShape_[axis]);
    const int64_t first = number % tilesAlong * tileShape_[axis];
    tile[axis] = {whole.at(first), std::min(tileShape_[axis], whole.count - first), whole.step};
    number /= tilesAlong;
  }
  return tile;
}

namespace {

std::optional<int64_t> parseBound(std::string_view text) {
  if (trimmed(text).empty()) return std::nullopt;
  const auto number = parseNumber<int64_t>(trimmed(text));
  if (!number) throw Error("'{}' is not a whole number; write a slice like 1,:,-8:,::2", printable(text));
  return number;
}

Range parseRange(std::vector<std::string_view> parts, int64_t size) {
  if (parts.size() > 3) throw Error("a range has at most three parts, start:stop:step");
  parts.resize(3);
  const int64_t step =
      std::clamp(parseBound(parts[2]).value_or(1), -limits::kElements.most, limits::kElements.most);
  if (step == 0) throw Error("the step of a range cannot be 0");
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = size + lowest;
  const auto resolve = [&](std::string_view part, int64_t absent) {
    const auto bound = parseBound(part);
    return bound ? std::clamp(*bound < 0 ? *bound + size : *bound, lowest, highest) : absent;
  };
  const int64_t start = resolve(parts[0], step > 0 ? lowest : highest);
  const int64_t stop = resolve(parts[1], step > 0 ? highest : lowest);
  const int64_t distance = std::max<int64_t>(step > 0 ? stop - start : start - stop, 0);
  return {start, divideRoundingUp(distance, std::abs(step)), step};
}

std::vector<std::string_view> termsForEachAxis(std::string_view spec, size_t rank) {
  if (spec.starts_with('[') && spec.ends_with(']')) spec = spec.substr(1, spec.size() - 2);
  std::vector<std::string_view> terms = split(spec, ',');
  if (trimmed(terms.back()).empty()) terms.pop_back();
  auto rest = std::ranges::find(terms, "...", trimmed);
  if (rest != terms.end()) rest = terms.erase(rest);
  if (terms.size() > rank)
    throw Error("the slice has {} indexes, but the tensor has {}", terms.size(), plural(rank, "dimension"));
  terms.insert(rest, rank - terms.size(), ":");
  return terms;
}

}  // namespace

Slice parseSlice(std::string_view spec, const Shape& shape) {
  Slice slice;
  for (const std::string_view term : termsForEachAxis(trimmed(spec), shape.size())) {
    const size_t axis = slice.region.size();
    const int64_t size = shape[axis];
    if (const auto parts = split(term, ':'); parts.size() > 1) {
      slice.region.push_back(parseRange(parts, size));
      slice.shape.push_back(slice.region.back().count);
      continue;
    }
    const auto index = parseBound(term);
    if (!index) throw Error("the index for dimension {} is missing", axis);
    if (*index < -size || *index >= size)
      throw Error("index {} is outside dimension {}, which has size {}", *index, axis, size);
    slice.region.push_back({.start = *index < 0 ? *index + size : *index});
  }
  return slice;
}

Index parseIndex(std::string_view spec, const Shape& shape) {
  const Slice slice = parseSlice(spec, shape);
  if (!slice.shape.empty())
    throw Error("give {}, one for each dimension", plural(std::ssize(shape), "number"));
  return indexAt(slice.region, 0);
}

std::string indexText(const Index& index) {
  return fmt::to_string(fmt::join(index, ","));
}

}  // namespace loupe
