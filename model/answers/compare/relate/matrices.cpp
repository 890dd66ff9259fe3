#include "model/answers/compare/relate/matrices.h"

#include <algorithm>
#include <cmath>

#include "model/answers/analysis/product.h"
#include "model/answers/compare/results/usual_error.h"
#include "model/meaning/names/role.h"
#include "model/reading/decode/derived_tensors.h"

namespace loupe {
namespace {

bool isStackOfExperts(const TensorInfo& info, const Shape& shape) {
  return shape.size() == 3 && Tags(info.name).has(Tag::StackedExperts);
}

template <class Real>
RowMajor<Real> paddedTo(const RowMajor<Real>& matrix, int64_t rowUnit, int64_t columnUnit) {
  RowMajor<Real> padded = RowMajor<Real>::Zero(divideRoundingUp(matrix.rows(), rowUnit) * rowUnit,
                                               divideRoundingUp(matrix.cols(), columnUnit) * columnUnit);
  padded.topLeftCorner(matrix.rows(), matrix.cols()) = matrix;
  return padded;
}

}  // namespace

template <class Real>
RowMajor<Real> multiplied(const RowMajor<Real>& left, const RowMajor<Real>& right) {
  const RowMajor<Real> tall = paddedTo(left, Product<Real>::kRowUnit, 1);
  const RowMajor<Real> wide = paddedTo(right, 1, Product<Real>::kColumnUnit);
  RowMajor<Real> sums = RowMajor<Real>::Zero(tall.rows(), wide.cols());
  addProduct(Product<Real>{.left = tall.data(),
                           .leftRowStep = tall.cols(),
                           .leftDepthStep = 1,
                           .right = wide.data(),
                           .rightStep = wide.cols(),
                           .sums = sums.data(),
                           .sumsStep = sums.cols(),
                           .rows = sums.rows(),
                           .columns = sums.cols(),
                           .depth = tall.cols()});
  return sums.topLeftCorner(left.rows(), right.cols());
}

template RowMajor<float> multiplied(const RowMajor<float>& left, const RowMajor<float>& right);
template RowMajor<double> multiplied(const RowMajor<double>& left, const RowMajor<double>& right);

Matrix lowerGramOf(const Matrix& rows) {
  constexpr int64_t kBand = Product<double>::kColumnUnit;
  const int64_t padded = divideRoundingUp(rows.rows(), kBand) * kBand;
  Matrix columns = Matrix::Zero(rows.cols(), padded);
  columns.leftCols(rows.rows()) = rows.transpose();
  Matrix sums = Matrix::Zero(padded, padded);
  for (int64_t first = 0; first < padded; first += kBand)
    addProduct(Product<double>{.left = &columns(0, first),
                               .leftRowStep = 1,
                               .leftDepthStep = padded,
                               .right = columns.data(),
                               .rightStep = padded,
                               .sums = &sums(first, 0),
                               .sumsStep = padded,
                               .rows = kBand,
                               .columns = first + kBand,
                               .depth = columns.rows()});
  return sums.topLeftCorner(rows.rows(), rows.rows());
}

bool isMatrix(const Pair& pair) {
  constexpr int64_t kShortestSide = 8;
  if (!pair.hasBothSides() || !pair.difference()) return false;
  const auto isOfWeights = [](const PairSide& side) {
    const DTypeTraits& traits = traitsOf(side.tensor->dtype);
    return side.tensor->isPackedWeight() || traits.hasBlocks() || traits.kind == ValueKind::Float;
  };
  Shape shape = withoutOnes(pair.commonShape().value_or(Shape()));
  if (isStackOfExperts(*pair.converted.tensor, shape)) shape.erase(shape.begin());
  return std::ranges::all_of(pair.sides(), isOfWeights) && shape.size() >= 2 &&
         shape.front() >= kShortestSide && elementCount(shape) / shape.front() >= kShortestSide;
}

bool isTokenTable(const Pair& pair) {
  const auto isNamedSo = [](const PairSide& side) {
    return isTokenEmbedding(side.tensor->name) || isOutputHead(side.tensor->name);
  };
  const auto hasRows = [](const PairSide& side) { return side.tensor->shape.size() == 2; };
  return pair.hasBothSides() && pair.difference() != nullptr && std::ranges::all_of(pair.sides(), hasRows) &&
         std::ranges::any_of(pair.sides(), isNamedSo) && pair.commonShape().value_or(Shape()).size() == 2;
}

TensorPtr asMatrix(TensorPtr tensor, const TensorInfo& info) {
  if (tensor->shape().size() == 2) return tensor;
  tensor = squeezed(std::move(tensor));
  const Shape shape = tensor->shape();
  if (shape.size() < 2) return reshaped(tensor, {1, tensor->count()});
  if (!isStackOfExperts(info, shape)) return reshaped(tensor, {shape[0], tensor->count() / shape[0]});
  Region first = wholeRegion(shape);
  first.front().count = 1;
  return cutOut(tensor, first, [](size_t axis) { return axis > 0; });
}

std::array<TensorPtr, 2> matricesOf(const Pair& pair) {
  std::array<TensorPtr, 2> sides = pair.inOrderOfSides(pair.open());
  for (TensorPtr& side : sides) side = asMatrix(side, *pair.converted.tensor);
  return sides;
}

Range spreadOver(int64_t length, int64_t most) {
  const int64_t count = std::min(length, most);
  return {0, count, length / count};
}

Range startOf(int64_t length, int64_t most) {
  return {0, std::min(length, most)};
}

Matrix readMatrix(const Tensor& matrix, const Range& rows, const Range& columns, const Work& work) {
  Matrix values(rows.count, columns.count);
  matrix.reader(work.stop)->read({rows, columns}, std::span(values.data(), values.size()));
  matrix.verifyUnchanged();
  // What is not finite is the same on both sides, or else the pair is not related at all.
  std::replace_if(
      values.data(), values.data() + values.size(), [](double value) { return !std::isfinite(value); }, 0.0);
  return values;
}

Sample sampleOf(const std::array<TensorPtr, 2>& matrices, const Range& rows, const Range& columns,
                const Work& work) {
  return {readMatrix(*matrices[kA], rows, columns, work), readMatrix(*matrices[kB], rows, columns, work)};
}

double roundingOf(const PairSide& side, const Matrix& sample) {
  constexpr Eigen::Index kEnoughRows = 64;
  const RowMajor<float> values = sample.topRows(std::min(sample.rows(), kEnoughRows)).cast<float>();
  return std::max(assumedRoundingOf(*side.tensor), roundingShownBy(std::span(values.data(), values.size())));
}

double roundingOf(const Pair& pair, const Sample& sample) {
  return std::hypot(roundingOf(pair.side(kA), sample.a), roundingOf(pair.side(kB), sample.b));
}

}  // namespace loupe
