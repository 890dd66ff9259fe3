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

/// One step alone could leave out up to half of the axis, so the first positions take a longer one.
std::vector<Range> stepsAlong(int64_t length, int64_t most) {
  const Range even = spreadOver(length, most);
  const int64_t longer = length % even.count;
  if (longer == 0) return {even};
  return {{0, longer, even.step + 1}, {longer * (even.step + 1), even.count - longer, even.step}};
}

/// The start, the middle and the end, which meets each of Q, K and V. Each further run would cost a read for
/// every row.
std::vector<Range> runsAlong(int64_t length, int64_t most) {
  // Quantised blocks start at such places, and runs of them are cheap to decode.
  const auto aligned = [](int64_t position) { return position / 128 * 128; };
  const int64_t run = aligned(most / 3);
  if (length <= most || run == 0) return {startOf(length, most)};
  return {{0, run}, {aligned((length - run) / 2), run}, {aligned(length - run), run}};
}

int64_t positionsIn(std::span<const Range> ranges) {
  int64_t count = 0;
  for (const Range& range : ranges) count += range.count;
  return count;
}

Matrix readPatches(const Tensor& matrix, std::span<const Range> rows, std::span<const Range> columns,
                   const Work& work) {
  Matrix values(positionsIn(rows), positionsIn(columns));
  // One reader keeps the pages that the runs of a row share, and one patch stays in the cache.
  const auto reader = matrix.reader(work.stop);
  Matrix patch;
  int64_t top = 0;
  for (const Range& band : rows) {
    int64_t left = 0;
    for (const Range& run : columns) {
      patch.resize(band.count, run.count);
      reader->read({band, run}, std::span(patch.data(), patch.size()));
      // What is not finite is the same on both sides, or else the pair is not related at all.
      for (int64_t row = 0; row < band.count; ++row)
        std::ranges::replace_copy_if(
            std::span(&patch(row, 0), run.count), &values(top + row, left),
            [](double value) { return !std::isfinite(value); }, 0.0);
      left += run.count;
    }
    top += band.count;
  }
  matrix.verifyUnchanged();
  return values;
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
    return side.tensor->hasScales() || traits.kind == ValueKind::Float;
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

int64_t expertsIn(const Pair& pair) {
  const Shape shape = withoutOnes(pair.commonShape().value_or(Shape()));
  return isStackOfExperts(*pair.converted.tensor, shape) ? shape.front() : 1;
}

TensorPtr asMatrix(TensorPtr tensor, const TensorInfo& info, int64_t expert) {
  if (tensor->shape().size() == 2) return tensor;
  tensor = squeezed(std::move(tensor));
  const Shape shape = tensor->shape();
  if (shape.size() < 2) return reshaped(tensor, {1, tensor->count()});
  if (!isStackOfExperts(info, shape)) return reshaped(tensor, {shape[0], tensor->count() / shape[0]});
  Region one = wholeRegion(shape);
  one.front() = {expert, 1};
  return cutOut(tensor, one, [](size_t axis) { return axis > 0; });
}

std::array<TensorPtr, 2> matricesOf(const Pair& pair, int64_t expert) {
  std::array<TensorPtr, 2> sides = pair.inOrderOfSides(pair.open());
  for (TensorPtr& side : sides) side = asMatrix(side, *pair.converted.tensor, expert);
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
  return readPatches(matrix, {&rows, 1}, {&columns, 1}, work);
}

Sample sampleOf(const std::array<TensorPtr, 2>& matrices, const Range& rows, const Range& columns,
                const Work& work) {
  return {readMatrix(*matrices[kA], rows, columns, work), readMatrix(*matrices[kB], rows, columns, work)};
}

Sample sampleAllOver(const std::array<TensorPtr, 2>& matrices, int64_t rows, int64_t columns,
                     const Work& work) {
  const Shape& shape = matrices[kA]->shape();
  const std::vector<Range> bands = stepsAlong(shape[0], rows);
  const std::vector<Range> runs = runsAlong(shape[1], columns);
  return {readPatches(*matrices[kA], bands, runs, work), readPatches(*matrices[kB], bands, runs, work)};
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
