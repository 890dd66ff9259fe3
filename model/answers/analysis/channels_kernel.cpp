#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/answers/analysis/channels_kernel.cpp"
#include "model/answers/analysis/channels.h"

#include <hwy/foreach_target.h>

#include <algorithm>
#include <cmath>

#include "model/answers/analysis/double_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

template <class Real>
void addOneByOne(std::span<const Real> rows, size_t first, size_t last, const ColumnSums& columns) {
  for (size_t column = first; column < last; ++column) {
    for (size_t at = column; at < rows.size(); at += columns.sums.size()) {
      const double value = rows[at];
      if (!std::isfinite(value)) {
        ++columns.notFinite[column];
        continue;
      }
      columns.sums[column] += value;
      columns.squares[column] += value * value;
      columns.largest[column] = std::max(columns.largest[column], std::abs(value));
    }
  }
}

template <class Real>
void addAnyColumns(std::span<const Real> rows, const ColumnSums& columns) {
  const DoubleLanes d;
  const size_t width = columns.sums.size();
  size_t column = 0;
  for (; column + hn::Lanes(d) <= width; column += hn::Lanes(d)) {
    auto sum = hn::LoadU(d, &columns.sums[column]);
    auto squares = hn::LoadU(d, &columns.squares[column]);
    auto largest = hn::LoadU(d, &columns.largest[column]);
    for (size_t at = column; at < rows.size(); at += width) {
      const auto values = loadDoubles(&rows[at]);
      sum = hn::Add(sum, values);
      squares = hn::MulAdd(values, values, squares);
      largest = hn::Max(largest, hn::Abs(values));
    }
    if (!hn::AllTrue(d, hn::IsFinite(sum))) {
      addOneByOne(rows, column, column + hn::Lanes(d), columns);
      continue;
    }
    hn::StoreU(sum, d, &columns.sums[column]);
    hn::StoreU(squares, d, &columns.squares[column]);
    hn::StoreU(largest, d, &columns.largest[column]);
  }
  addOneByOne(rows, column, width, columns);
}

template <class Real>
LineSums sumAnyLine(std::span<const Real> values) {
  const DoubleLanes d;
  auto sum = hn::Zero(d);
  auto squares = hn::Zero(d);
  // Magnitudes need no widening, so twice as many floats are compared at once.
  const hn::CappedTag<Real, 16> narrow;
  auto largest = hn::Zero(narrow);
  size_t at = 0;
  for (; at + 2 * hn::Lanes(d) <= values.size(); at += 2 * hn::Lanes(d)) {
    const auto first = loadDoubles(&values[at]);
    const auto second = loadDoubles(&values[at + hn::Lanes(d)]);
    sum = hn::Add(sum, hn::Add(first, second));
    squares = hn::Add(squares, hn::MulAdd(first, first, hn::Mul(second, second)));
    for (size_t lane = 0; lane < 2 * hn::Lanes(d); lane += hn::Lanes(narrow))
      largest = hn::Max(largest, hn::Abs(hn::LoadU(narrow, &values[at + lane])));
  }
  LineSums line{sumOf(sum), sumOf(squares), hn::GetLane(hn::MaxOfLanes(narrow, largest))};
  for (const double value : values.subspan(at))
    line = {line.sum + value, line.squares + value * value, std::max(line.largest, std::abs(value))};
  return line;
}

void floatColumns(std::span<const float> rows, const ColumnSums& columns) {
  addAnyColumns(rows, columns);
}

LineSums floatLine(std::span<const float> values) {
  return sumAnyLine(values);
}

void doubleColumns(std::span<const double> rows, const ColumnSums& columns) {
  addAnyColumns(rows, columns);
}

LineSums doubleLine(std::span<const double> values) {
  return sumAnyLine(values);
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(floatColumns);
HWY_EXPORT(floatLine);
HWY_EXPORT(doubleColumns);
HWY_EXPORT(doubleLine);

void addColumns(std::span<const float> rows, const ColumnSums& columns) {
  HWY_DYNAMIC_DISPATCH(floatColumns)(rows, columns);
}

LineSums sumLine(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(floatLine)(values);
}

void addColumns(std::span<const double> rows, const ColumnSums& columns) {
  HWY_DYNAMIC_DISPATCH(doubleColumns)(rows, columns);
}

LineSums sumLine(std::span<const double> values) {
  return HWY_DYNAMIC_DISPATCH(doubleLine)(values);
}

}  // namespace loupe
#endif
