#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace loupe {

/// Sizes in PyTorch's order: the last axis varies fastest.
using Shape = std::vector<int64_t>;
/// Distances between neighbours along each axis, in elements.
using Strides = std::vector<int64_t>;
/// One position along each axis.
using Index = std::vector<int64_t>;

/// False for a negative size, or more elements than the limit. The functions below need a sound shape.
bool isSoundShape(const Shape& shape);
int64_t elementCount(const Shape& shape);
Strides contiguousStrides(const Shape& shape);

/// ggml's `ne`: the shape reversed, then padded with 1s to four entries.
Shape ggmlOrder(const Shape& shape);
Shape reversed(const Shape& shape);
Shape withoutOnes(Shape shape);

/// The axes from the longest stride to the shortest.
std::vector<size_t> axesByStride(const Strides& strides);

/// "[2, 3]"
std::string bracketed(std::span<const int64_t> numbers);

constexpr int64_t divideRoundingUp(int64_t amount, int64_t unit) {
  return amount / unit + (amount % unit > 0 ? 1 : 0);
}

constexpr int64_t roundedUp(int64_t amount, int64_t unit) {
  return divideRoundingUp(amount, unit) * unit;
}

}  // namespace loupe
