#include "model/base/tensor/shape.h"

#include <fmt/ranges.h>
#include <algorithm>
#include <functional>
#include <numeric>

#include "model/base/tensor/limits.h"

namespace loupe {

bool isSoundShape(const Shape& shape) {
  int64_t product = 1;
  for (const int64_t size : shape) {
    // An empty axis counts as 1, so that the strides of an empty tensor cannot overflow either.
    if (size < 0 || size > limits::kElements.most / product) return false;
    product *= std::max<int64_t>(size, 1);
  }
  return true;
}

int64_t elementCount(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies{});
}

Strides contiguousStrides(const Shape& shape) {
  Strides strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

Shape ggmlOrder(const Shape& shape) {
  Shape ne = reversed(shape);
  if (ne.size() < 4) ne.resize(4, 1);
  return ne;
}

Shape reversed(const Shape& shape) {
  return {shape.rbegin(), shape.rend()};
}

Shape withoutOnes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

std::vector<size_t> axesByStride(const Strides& strides) {
  std::vector<size_t> axes(strides.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(
      axes, [&](size_t a, size_t b) { return strides[a] != strides[b] ? strides[a] > strides[b] : a < b; });
  return axes;
}

std::string bracketed(std::span<const int64_t> numbers) {
  return fmt::format("[{}]", fmt::join(numbers, ", "));
}

}  // namespace loupe
