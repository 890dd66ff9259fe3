#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/answers/analysis/eigenvalues_kernel.cpp"
#include "model/answers/analysis/eigenvalues.h"

#include <hwy/foreach_target.h>

#include <algorithm>
#include <array>

#include "model/answers/analysis/double_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

/// One row of a sweep, with its factors in all lanes.
template <class Lanes, class Real>
struct SweptRow {
  HWY_INLINE SweptRow(const Sweep<Real>& sweep, int64_t number)
      : values(sweep.matrix.row(number)),
        lastReflector(hn::Set(Lanes(), sweep.lastReflector[number])),
        lastImage(hn::Set(Lanes(), sweep.lastImage[number])),
        reflector(hn::Set(Lanes(), sweep.reflector[number])),
        product(hn::Zero(Lanes())) {}

  /// Takes the vectors' values for these columns, and returns its own new ones.
  HWY_INLINE hn::Vec<Lanes> update(int64_t column, hn::Vec<Lanes> lastReflectors, hn::Vec<Lanes> lastImages,
                                   hn::Vec<Lanes> reflectors) {
    const Lanes d;
    auto updated = hn::NegMulAdd(lastReflector, lastImages, hn::LoadU(d, values + column));
    updated = hn::NegMulAdd(lastImage, lastReflectors, updated);
    hn::StoreU(updated, d, values + column);
    product = hn::MulAdd(updated, reflectors, product);
    return updated;
  }

  Real* values;
  hn::Vec<Lanes> lastReflector;
  hn::Vec<Lanes> lastImage;
  hn::Vec<Lanes> reflector;
  hn::Vec<Lanes> product;
};

/// Two rows at a time share their loads, and still fit the registers. `sweep` is a copy, which no store can
/// alias.
template <class Real>
HWY_FLATTEN void sweepAnyBlock(const Sweep<Real> sweep, int64_t firstRow) {
  constexpr int64_t kBlock = SymmetricMatrix<Real>::kBlock;
  using Lanes = hn::CappedTag<Real, kBlock>;
  const Lanes d;
  for (int64_t row = firstRow; row < firstRow + kBlock; row += 2) {
    SweptRow<Lanes, Real> first(sweep, row);
    SweptRow<Lanes, Real> second(sweep, row + 1);
    for (int64_t column = firstRow; column < sweep.matrix.side; column += hn::Lanes(d)) {
      const auto lastReflectors = hn::LoadU(d, sweep.lastReflector + column);
      const auto lastImages = hn::LoadU(d, sweep.lastImage + column);
      const auto reflectors = hn::LoadU(d, sweep.reflector + column);
      const auto ofFirst = first.update(column, lastReflectors, lastImages, reflectors);
      const auto ofSecond = second.update(column, lastReflectors, lastImages, reflectors);
      // Beyond the diagonal's block, each value also stands for its mirror image.
      if (column < firstRow + kBlock) continue;
      const auto product = hn::MulAdd(ofFirst, first.reflector, hn::LoadU(d, sweep.product + column));
      hn::StoreU(hn::MulAdd(ofSecond, second.reflector, product), d, sweep.product + column);
    }
    sweep.product[row] += hn::GetLane(hn::SumOfLanes(d, first.product));
    sweep.product[row + 1] += hn::GetLane(hn::SumOfLanes(d, second.product));
  }
}

void sweepFloats(const Sweep<float>& sweep, int64_t firstRow) {
  sweepAnyBlock(sweep, firstRow);
}

void sweepDoubles(const Sweep<double>& sweep, int64_t firstRow) {
  sweepAnyBlock(sweep, firstRow);
}

using Trials = std::array<double, kEigenvaluesAtOnce>;

/// Sturm's count: as many eigenvalues lie below a shift as the shifted matrix has negative pivots. A pivot of
/// zero makes the next one minus infinity, which still counts rightly.
Trials eigenvaluesBelow(const Tridiagonal& matrix, std::span<const double> shifts) {
  const DoubleLanes d;
  Trials counts{};
  Trials pivots;
  pivots.fill(1);
  for (size_t i = 0; i < matrix.diagonal.size(); ++i) {
    const auto diagonal = hn::Set(d, matrix.diagonal[i]);
    const auto square = hn::Set(d, matrix.squaresBeside[i]);
    for (size_t lane = 0; lane < counts.size(); lane += hn::Lanes(d)) {
      const auto shifted = hn::Sub(diagonal, hn::LoadU(d, &shifts[lane]));
      const auto pivot = hn::Sub(shifted, hn::Div(square, hn::LoadU(d, &pivots[lane])));
      hn::StoreU(pivot, d, &pivots[lane]);
      const auto isNegative = hn::IfThenElseZero(hn::Lt(pivot, hn::Zero(d)), hn::Set(d, 1));
      hn::StoreU(hn::Add(hn::LoadU(d, &counts[lane]), isNegative), d, &counts[lane]);
    }
  }
  return counts;
}

void bisectRun(const Tridiagonal& matrix, double bound, double tolerance, int64_t first,
               std::span<double, kEigenvaluesAtOnce> found) {
  std::ranges::fill(found, 0);
  double reach = bound;
  while (reach > tolerance) {
    reach /= 2;
    const Trials below = eigenvaluesBelow(matrix, found);
    for (int64_t i = 0; i < kEigenvaluesAtOnce; ++i)
      found[i] += below[i] > static_cast<double>(first + i) ? -reach : reach;
  }
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(sweepFloats);
HWY_EXPORT(sweepDoubles);
HWY_EXPORT(bisectRun);

void sweepBlock(const Sweep<float>& sweep, int64_t firstRow) {
  HWY_DYNAMIC_DISPATCH(sweepFloats)(sweep, firstRow);
}

void sweepBlock(const Sweep<double>& sweep, int64_t firstRow) {
  HWY_DYNAMIC_DISPATCH(sweepDoubles)(sweep, firstRow);
}

void bisect(const Tridiagonal& matrix, double bound, double tolerance, int64_t first,
            std::span<double, kEigenvaluesAtOnce> found) {
  HWY_DYNAMIC_DISPATCH(bisectRun)(matrix, bound, tolerance, first, found);
}

}  // namespace loupe
#endif
