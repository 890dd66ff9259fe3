#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/answers/analysis/extremes_kernel.cpp"
#include "model/answers/analysis/raster.h"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Takes as many columns from `first` on as fill whole vectors of `d`.
template <class Lanes, class Real>
bool columnsFrom(size_t first, Lanes d, std::span<const Real> rows, std::span<Real> lows,
                 std::span<Real> highs) {
  // Zero times a value is zero, unless the value is not finite.
  auto poison = hn::Zero(d);
  for (size_t column = first; column + hn::Lanes(d) <= lows.size(); column += hn::Lanes(d)) {
    auto low = hn::LoadU(d, &rows[column]);
    auto high = low;
    for (size_t i = column; i < rows.size(); i += lows.size()) {
      const auto value = hn::LoadU(d, &rows[i]);
      low = hn::Min(low, value);
      high = hn::Max(high, value);
      poison = hn::Or(poison, hn::Mul(value, hn::Zero(d)));
    }
    hn::StoreU(low, d, &lows[column]);
    hn::StoreU(high, d, &highs[column]);
  }
  return hn::AllFalse(d, hn::IsNaN(poison));
}

template <class Real>
bool anyExtremes(std::span<const Real> rows, std::span<Real> lows, std::span<Real> highs) {
  const hn::ScalableTag<Real> wide;
  const size_t rest = lows.size() - lows.size() % hn::Lanes(wide);
  return columnsFrom(0, wide, rows, lows, highs) &&
         columnsFrom(rest, hn::CappedTag<Real, 1>(), rows, lows, highs);
}

bool floatExtremes(std::span<const float> rows, std::span<float> lows, std::span<float> highs) {
  return anyExtremes(rows, lows, highs);
}

bool doubleExtremes(std::span<const double> rows, std::span<double> lows, std::span<double> highs) {
  return anyExtremes(rows, lows, highs);
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(floatExtremes);
HWY_EXPORT(doubleExtremes);

bool findColumnExtremes(std::span<const float> rows, std::span<float> lows, std::span<float> highs) {
  return HWY_DYNAMIC_DISPATCH(floatExtremes)(rows, lows, highs);
}

bool findColumnExtremes(std::span<const double> rows, std::span<double> lows, std::span<double> highs) {
  return HWY_DYNAMIC_DISPATCH(doubleExtremes)(rows, lows, highs);
}

}  // namespace loupe
#endif
