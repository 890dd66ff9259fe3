#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/analysis/channels_kernel.cpp"
#include "model/analysis/channels.h"

#include <hwy/foreach_target.h>

#include <algorithm>
#include <cmath>

#include "model/analysis/double_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

template <class Real>
void addAnyColumns(std::span<const Real> rows, std::span<double> sums, std::span<double> squares) {
  const DoubleLanes d;
  const size_t width = sums.size();
  size_t column = 0;
  for (; column + hn::Lanes(d) <= width; column += hn::Lanes(d)) {
    auto sum = hn::LoadU(d, &sums[column]);
    auto square = hn::LoadU(d, &squares[column]);
    for (size_t at = column; at < rows.size(); at += width) {
      const auto values = loadDoubles(&rows[at]);
      sum = hn::Add(sum, values);
      square = hn::MulAdd(values, values, square);
    }
    hn::StoreU(sum, d, &sums[column]);
    hn::StoreU(square, d, &squares[column]);
  }
  for (; column < width; ++column) {
    for (size_t at = column; at < rows.size(); at += width) {
      sums[column] += rows[at];
      squares[column] += static_cast<double>(rows[at]) * rows[at];
    }
  }
}

template <class Real>
LineSums sumAnyLine(std::span<const Real> values) {
  const DoubleLanes d;
  auto sum = hn::Zero(d);
  auto squares = hn::Zero(d);
  auto largest = hn::Zero(d);
  size_t at = 0;
  for (; at + 2 * hn::Lanes(d) <= values.size(); at += 2 * hn::Lanes(d)) {
    const auto first = loadDoubles(&values[at]);
    const auto second = loadDoubles(&values[at + hn::Lanes(d)]);
    sum = hn::Add(sum, hn::Add(first, second));
    squares = hn::Add(squares, hn::MulAdd(first, first, hn::Mul(second, second)));
    largest = hn::Max(largest, hn::Max(hn::Abs(first), hn::Abs(second)));
  }
  LineSums line{sumOf(sum), sumOf(squares), hn::GetLane(hn::MaxOfLanes(d, largest))};
  for (const double value : values.subspan(at))
    line = {line.sum + value, line.squares + value * value, std::max(line.largest, std::abs(value))};
  return line;
}

void floatColumns(std::span<const float> rows, std::span<double> sums, std::span<double> squares) {
  addAnyColumns(rows, sums, squares);
}

LineSums floatLine(std::span<const float> values) {
  return sumAnyLine(values);
}

void doubleColumns(std::span<const double> rows, std::span<double> sums, std::span<double> squares) {
  addAnyColumns(rows, sums, squares);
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

void addColumns(std::span<const float> rows, std::span<double> sums, std::span<double> squares) {
  HWY_DYNAMIC_DISPATCH(floatColumns)(rows, sums, squares);
}

LineSums sumLine(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(floatLine)(values);
}

void addColumns(std::span<const double> rows, std::span<double> sums, std::span<double> squares) {
  HWY_DYNAMIC_DISPATCH(doubleColumns)(rows, sums, squares);
}

LineSums sumLine(std::span<const double> values) {
  return HWY_DYNAMIC_DISPATCH(doubleLine)(values);
}

}  // namespace loupe
#endif
