#include "model/answers/compare/results/difference.h"

#include <algorithm>
#include <cmath>

#include "model/base/work/reduction.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/tile_reader.h"

namespace loupe {
namespace {

constexpr int64_t kTileValues = 1 << 12;
/// Values that are not decoded need no room in the cache.
constexpr int64_t kUndecodedTileValues = 1 << 15;
/// A larger tile with a NaN in it is cut up, so that most of it still takes the quick way.
constexpr int64_t kMostExactValues = 1 << 16;

bool areBrainFloats(const Tensor& a, const Tensor& b) {
  return a.layout().elementType == DType::BF16 && b.layout().elementType == DType::BF16;
}

using AxisPair = std::array<size_t, 2>;

/// The axes along which the two are cheapest to read, if those differ.
std::optional<AxisPair> crossingAxes(const Tensor& a, const Tensor& b) {
  const std::vector<size_t> ofA = a.axesInStorageOrder();
  const std::vector<size_t> ofB = b.axesInStorageOrder();
  if (ofA.empty() || ofA.back() == ofB.back()) return std::nullopt;
  return AxisPair{ofA.back(), ofB.back()};
}

/// Where one side is stored across the other, a tile is short runs on both sides. The system maps pages
/// around each run, which is wasted least if both sides' runs are the same share of what it maps.
Tiling crossingTiling(const Shape& shape, AxisPair axes, int64_t valueBytes) {
  constexpr double kTileBytes = 8 << 20;
  constexpr double kShortestRun = 512;
  // A survey of the rounding needs whole blocks.
  constexpr double kLargestBlock = 256;
  const auto mapped = [&](size_t axis) {
    return static_cast<double>(std::min<int64_t>(shape[axis], (64 << 10) / valueBytes));
  };
  const double share =
      std::min(std::sqrt(kTileBytes / valueBytes / mapped(axes[0]) / mapped(axes[1])), 1 / 3.0);
  Shape tileShape(shape.size(), 1);
  for (const size_t axis : axes)
    tileShape[axis] = static_cast<int64_t>(
        std::max(std::ceil(mapped(axis) * share / kLargestBlock) * kLargestBlock, kShortestRun));
  return {wholeRegion(shape), tileShape};
}

/// Whether sums in doubles lost something: to a NaN or an infinity, to rounded integers, or to their range.
bool needsExactValues(const Difference& sums, const Tensor& a, const Tensor& b) {
  const Wide size = sums.referenceSquares + sums.otherSquares;
  if (!size.isFinite() || !sums.squares.isFinite()) return true;
  if (a.layout().fitsFloat && b.layout().fitsFloat) return false;
  return size >= 0x1p106 || size < 1e-200 || (sums.largest > 0 && sums.largest < 1e-100);
}

template <class Real>
class TileComparer {
public:
  /// The rule may be null.
  TileComparer(const Tensor& a, const Tensor& b, const RoundingRule* rule, const std::stop_token& stop)
      : a_(a), b_(b), readerA_(a, stop), readerB_(b, stop) {
    if (rule) surveyor_.emplace(*rule, a.shape());
  }

  SurveyedDifference survey(const Region& tile) {
    if constexpr (std::is_same_v<Real, float>) {
      // The survey sums in floats.
      constexpr double kLargestSum = 1e30;
      if (surveyor_) {
        const std::span<const float> valuesA = readerA_.read(tile);
        const std::span<const float> valuesB = readerB_.read(tile);
        const Difference sums = sumDifferences(valuesA, valuesB);
        if (!needsExactValues(sums, a_, b_) && sums.referenceSquares + sums.otherSquares < kLargestSum)
          return {sums, surveyor_->survey(tile, valuesA, valuesB)};
      }
    }
    return {compare(tile)};
  }

private:
  Difference compare(const Region& tile) {
    if (a_.layout().kind != ValueKind::Complex && b_.layout().kind != ValueKind::Complex) {
      const Difference sums =
          areBrainFloats(a_, b_)
              ? sumBrainFloatDifferences(readerA_.source().elements(tile), readerB_.source().elements(tile))
              : sumDifferences(readerA_.read(tile), readerB_.read(tile));
      if (!needsExactValues(sums, a_, b_)) return sums;
    }
    if (valueCount(tile) > kMostExactValues) return compareHalves(tile);
    std::vector<Scalar> valuesA(valueCount(tile));
    std::vector<Scalar> valuesB(valuesA.size());
    readerA_.source().read(tile, valuesA);
    readerB_.source().read(tile, valuesB);
    Difference exact;
    for (size_t i = 0; i < valuesA.size(); ++i) exact.add(valuesA[i], valuesB[i]);
    return exact;
  }

  Difference compareHalves(Region tile) {
    Range& longest = *std::ranges::max_element(tile, {}, &Range::count);
    const Range whole = longest;
    longest.count /= 2;
    Difference sums = compare(tile);
    longest = {whole.at(longest.count), whole.count - longest.count};
    sums.merge(compare(tile));
    return sums;
  }

  const Tensor& a_;
  const Tensor& b_;
  TileReader<Real> readerA_;
  TileReader<Real> readerB_;
  std::optional<RoundingSurveyor> surveyor_;
};

template <class Real>
SurveyedDifference compareAll(const Tensor& a, const Tensor& b, const RoundingRule* rule, Work work) {
  const bool undecoded = areBrainFloats(a, b) && rule == nullptr;
  const auto crossing = crossingAxes(a, b);
  if (crossing) work = work.withAtMost(kMostCrossingThreads);
  const int64_t valueBytes = undecoded ? 2 : sizeof(Real);
  const int64_t tileValues = undecoded ? kUndecodedTileValues : kTileValues;
  const Tiling tiling = crossing ? crossingTiling(a.shape(), *crossing, valueBytes) : a.tiling(tileValues);
  return reduceTiles<SurveyedDifference>(
      tiling, work, [&] { return TileComparer<Real>(a, b, rule, work.stop); }, &TileComparer<Real>::survey);
}

SurveyedDifference compareWhole(const Tensor& a, const Tensor& b, const RoundingRule* rule,
                                const Work& work) {
  if (a.count() == 0) return {};
  const SurveyedDifference whole = a.layout().fitsFloat && b.layout().fitsFloat
                                       ? compareAll<float>(a, b, rule, work)
                                       : compareAll<double>(a, b, rule, work);
  a.verifyUnchanged();
  b.verifyUnchanged();
  return whole;
}

Wide squareOf(const Scalar& value) {
  const auto [real, imaginary] = partsOf(value);
  return real * real + imaginary * imaginary;
}

}  // namespace

void Difference::add(const Scalar& a, const Scalar& b) {
  const Wide gap = differenceOf(a, b);
  const int64_t differs = gap == 0 ? 0 : 1;
  const Difference one{1, differs, 0, abs(gap), gap, gap * gap, squareOf(a), squareOf(b)};
  merge(one.referenceSquares.isFinite() && one.otherSquares.isFinite() ? one
                                                                       : Difference{0, differs, differs});
}

void Difference::merge(const Difference& other) {
  finite += other.finite;
  unequal += other.unequal;
  unequalNotFinite += other.unequalNotFinite;
  largest = std::max(largest, other.largest);
  sum += other.sum;
  squares += other.squares;
  referenceSquares += other.referenceSquares;
  otherSquares += other.otherSquares;
}

Difference Difference::reversed() const {
  Difference other = *this;
  std::swap(other.referenceSquares, other.otherSquares);
  other.sum = Wide() - sum;
  return other;
}

double Difference::maxAbs() const {
  return unequalNotFinite > 0 ? INFINITY : static_cast<double>(largest);
}

double Difference::rmse() const {
  return finite > 0 ? static_cast<double>(sqrt(squares / finite)) : 0;
}

double Difference::relativeRmse() const {
  return squares > 0 ? static_cast<double>(sqrt(squares / referenceSquares)) : 0;
}

std::optional<double> Difference::cosine() const {
  if (referenceSquares == 0 || otherSquares == 0) return std::nullopt;
  return std::clamp(static_cast<double>(dotProduct() / sqrt(referenceSquares * otherSquares)), -1.0, 1.0);
}

bool areStoredCrosswise(const Tensor& a, const Tensor& b) {
  return a.shape() == b.shape() && crossingAxes(a, b);
}

Difference measureDifference(const Tensor& a, const Tensor& b, const Work& work) {
  return compareWhole(a, b, nullptr, work).difference;
}

void SurveyedDifference::merge(const SurveyedDifference& later) {
  difference.merge(later.difference);
  survey.merge(later.survey);
}

SurveyedDifference surveyDifference(const Tensor& a, const Tensor& b, const RoundingRule& rule,
                                    const Work& work) {
  return compareWhole(a, b, &rule, work);
}

}  // namespace loupe
