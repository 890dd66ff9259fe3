#include "model/decode/product_tensor.h"

#include <algorithm>

#include "model/decode/tile_reader.h"

namespace loupe {
namespace {

/// The most of either factor that is held at once.
constexpr int64_t kMostFactorValues = 1 << 21;

using Row = Eigen::Map<Eigen::ArrayXf>;
using Terms = Eigen::Map<const Eigen::ArrayXXf>;

/// Term by term rather than by a matrix product, whose order of sums would make a value depend on the tile it
/// is in.
void addTerms(Row row, std::span<const float> weights, const Terms& terms) {
  int64_t k = 0;
  for (; k + 4 <= terms.cols(); k += 4)
    row = row + weights[k] * terms.col(k) + weights[k + 1] * terms.col(k + 1) +
          weights[k + 2] * terms.col(k + 2) + weights[k + 3] * terms.col(k + 3);
  for (; k < terms.cols(); ++k) row += weights[k] * terms.col(k);
}

struct Factors {
  TensorPtr left;
  TensorPtr right;
  size_t rowAxis;
  float scale;
};

class ProductReader final : public GenericReader<ProductReader> {
public:
  ProductReader(const Factors& factors, const std::stop_token& stop)
      : factors_(factors), left_(*factors.left, stop), right_(*factors.right, stop) {}

  template <class Out>
  void readAs(const Region& region, std::span<Out> out) {
    product_.setZero(std::ssize(out));
    const Region stack(region.begin(), region.begin() + factors_.rowAxis);
    const size_t perMatrix = out.size() / valueCount(stack);
    Region matrix = region;
    for (int64_t number = 0; number < valueCount(stack); ++number) {
      std::ranges::copy(regionAt(indexAt(stack, number)), matrix.begin());
      multiply(matrix, product_.data() + number * perMatrix);
    }
    product_ *= factors_.scale;
    std::ranges::copy(product_, out.begin());
  }

private:
  void multiply(const Region& matrix, float* out) {
    const size_t axis = factors_.rowAxis;
    const int64_t rank = factors_.right->shape()[axis];
    const int64_t rows = matrix[axis].count;
    const int64_t columns = valueCount(matrix) / rows;
    Region ofLeft(matrix.begin(), matrix.begin() + axis + 1);
    ofLeft.resize(factors_.left->shape().size());
    Region ofRight = matrix;
    const int64_t step = std::max<int64_t>(kMostFactorValues / std::max(rows, columns), 1);
    for (int64_t done = 0; done < rank; done += step) {
      const int64_t count = std::min(step, rank - done);
      ofLeft[axis + 1] = ofRight[axis] = {done, count};
      // Tile after tile of a scan needs the same part of the right factor.
      if (ofRight != lastOfRight_) terms_ = right_.read(ofRight);
      lastOfRight_ = ofRight;
      const auto weights = left_.read(ofLeft);
      for (int64_t row = 0; row < rows; ++row)
        addTerms(Row(out + row * columns, columns), weights.subspan(row * count),
                 Terms(terms_.data(), columns, count));
    }
  }

  const Factors& factors_;
  TileReader<float> left_;
  TileReader<float> right_;
  Region lastOfRight_;
  std::span<const float> terms_;
  Eigen::ArrayXf product_;
};

}  // namespace

TensorPtr scaledProduct(TensorPtr left, TensorPtr right, size_t stackAxes, float scale) {
  Shape shape = right->shape();
  shape[stackAxes] = left->shape()[stackAxes];
  const Factors factors{std::move(left), std::move(right), stackAxes, scale};
  return computedTensor(
      {shape, contiguousStrides(shape)}, {factors.left, factors.right},
      [factors](const std::stop_token& stop) { return std::make_unique<ProductReader>(factors, stop); });
}

}  // namespace loupe
