#include "model/reading/decode/products.h"

#include <algorithm>

#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/deriving.h"
#include "model/reading/decode/tile_reader.h"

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

/// Of a row of a Kronecker product, from the rows of its factors. `kernel` values lie in each column.
template <class Out>
void fillBlocks(std::span<const float> outer, std::span<const float> inner, const Range& columns,
                size_t kernel, std::span<Out> out) {
  const auto width = static_cast<int64_t>(inner.size() / kernel);
  for (int64_t i = 0; i < columns.count; ++i)
    for (size_t k = 0; k < kernel; ++k)
      out[i * kernel + k] = outer[columns.at(i) / width] * inner[columns.at(i) % width * kernel + k];
}

}  // namespace

TensorPtr scaledProduct(TensorPtr left, TensorPtr right, size_t stackAxes, float scale) {
  Shape shape = right->shape();
  shape[stackAxes] = left->shape()[stackAxes];
  const Factors factors{std::move(left), std::move(right), stackAxes, scale};
  return computedTensor(
      {shape, contiguousStrides(shape)}, {factors.left, factors.right},
      [factors](const std::stop_token& stop) { return std::make_unique<ProductReader>(factors, stop); });
}

TensorPtr tuckerProduct(TensorPtr left, TensorPtr core, const TensorPtr& right, float scale) {
  const Shape once{1, right->shape()[1], right->shape()[0]};
  TensorPtr repeated = withPositionsFrom(reshaped(transposed(right), once), 0, core->shape().front(),
                                         [](int64_t /*position*/) { return 0; });
  return scaledProduct(std::move(left), scaledProduct(std::move(repeated), std::move(core), 1, 1), 0, scale);
}

TensorPtr elementwiseProduct(TensorPtr a, TensorPtr b) {
  const Tensor::Layout layout{a->shape(), a->layout().strides};
  return derive(layout, {std::move(a), std::move(b)}, [](Readers& readers, const Region& region, auto out) {
    std::ranges::transform(readAll<float>(*readers[0], region), readAll<float>(*readers[1], region),
                           out.begin(), std::multiplies());
  });
}

TensorPtr kroneckerProduct(TensorPtr outer, TensorPtr inner, float scale) {
  const Shape blocks = outer->shape();
  const Shape block = inner->shape();
  Shape shape = block;
  for (const size_t axis : {0, 1}) shape[axis] *= blocks[axis];
  const auto read = [=](Readers& readers, const Region& region, auto out) {
    const size_t each = out.size() / region[0].count;
    Region ofInner = region;
    ofInner[1] = {0, block[1]};
    for (int64_t i = 0; i < region[0].count; ++i) {
      const int64_t row = region[0].at(i);
      ofInner[0] = {row % block[0], 1};
      fillBlocks(readAll<float>(*readers[0], {{row / block[0], 1}, {0, blocks[1]}}),
                 readAll<float>(*readers[1], ofInner), region[1], each / region[1].count,
                 out.subspan(i * each, each));
    }
  };
  return derive({shape, contiguousStrides(shape)},
                {scaledAndShifted(std::move(outer), scale, 0), std::move(inner)}, read);
}

TensorPtr rescaledChange(TensorPtr base, TensorPtr update, size_t axis, std::vector<double> factors) {
  const Tensor::Layout layout{update->shape(), update->layout().strides};
  const auto read = [axis, factors = std::move(factors)](Readers& readers, const Region& region, auto out) {
    const std::vector<double> weights = readAll<double>(*readers[0], region);
    const std::vector<double> changes = readAll<double>(*readers[1], region);
    const int64_t run = valueCount({region.begin() + axis + 1, region.end()});
    for (int64_t i = 0; i < std::ssize(out); ++i) {
      const double factor = factors[region[axis].at(i / run % region[axis].count)];
      out[i] = static_cast<float>((weights[i] + changes[i]) * factor - weights[i]);
    }
  };
  return derive(layout, {std::move(base), std::move(update)}, read);
}

}  // namespace loupe
