#include "model/analysis/statistics.h"

#include <cmath>

#include "model/analysis/moments.h"
#include "model/analysis/scan.h"

namespace loupe {
namespace {

/// Whether doubles were too narrow for a tile: its integers were rounded, or its squares left their range.
bool needsWideNumbers(const Moments& moments, ValueKind kind) {
  if (moments.finite == 0) return false;
  const auto largest = static_cast<double>(std::max(-moments.min, moments.max));
  return isInteger(kind) ? largest >= 0x1p53 : largest > 1e140 || (largest > 0 && largest < 1e-120);
}

Moments wideMoments(Tensor::Reader& reader, const Region& tile) {
  std::vector<Scalar> values(valueCount(tile));
  reader.read(tile, values);
  const Overloaded widen{[](auto number) -> Wide { return number; },
                         [](Complex z) -> Wide { return toDouble(z); }};
  Moments moments;
  for (const Scalar& value : values) moments.add(std::visit(widen, value));
  return moments;
}

template <class Real>
Moments scanMoments(const Tensor& tensor, const Work& work) {
  const TensorPtr values = tensor.unordered();
  const auto measure = [&](TileReader<Real>& reader, const Region& tile) {
    const Moments moments = momentsOf(reader.read(tile));
    return needsWideNumbers(moments, tensor.layout().kind) ? wideMoments(reader.source(), tile) : moments;
  };
  const auto whole = reduceTiles<Moments>(
      values->tiling(kScanTileValues), work, [&] { return TileReader<Real>(*values, work.stop); }, measure);
  values->verifyUnchanged();
  return whole;
}

/// In two passes, which is much quicker than a merge for each value.
Moments countedMoments(std::span<const ValueCount> counts) {
  Moments moments;
  for (const auto& [value, count] : counts) {
    if (!std::isfinite(value)) {
      moments.add(value, count);
      continue;
    }
    moments.finite += count;
    moments.zeros += value == 0 ? count : 0;
    if (value < static_cast<double>(moments.min)) moments.min = value;
    if (value > static_cast<double>(moments.max)) moments.max = value;
    moments.sum += double{value} * count;
  }
  const auto mean = static_cast<double>(moments.mean());
  for (const auto& [value, count] : counts) {
    if (std::isfinite(value)) moments.spread += (value - mean) * (value - mean) * count;
  }
  return moments;
}

Scalar asValueOf(ValueKind kind, const Wide& number) {
  switch (kind) {
    case ValueKind::Signed: return number.floor<int64_t>();
    case ValueKind::Unsigned: return number.floor<uint64_t>();
    // Adding zero turns -0 into 0: which of the two an extreme is would depend on the order of the scan.
    case ValueKind::Float: return static_cast<float>(static_cast<double>(number)) + 0.0F;
    default: return static_cast<double>(number) + 0.0;
  }
}

}  // namespace

Statistics computeStatistics(const Tensor& tensor, const Work& work) {
  Statistics statistics{.count = tensor.count()};
  Moments moments;
  if (isWorthCounting(tensor)) {
    statistics.valueCounts = countValues(tensor, work);
    moments = countedMoments(statistics.valueCounts);
  } else {
    moments =
        tensor.layout().fitsFloat ? scanMoments<float>(tensor, work) : scanMoments<double>(tensor, work);
  }
  statistics.nan = moments.nan;
  statistics.inf = moments.infinite;
  statistics.zeros = moments.zeros;
  if (moments.finite > 0) {
    const ValueKind kind = tensor.layout().kind;
    statistics.finite = {asValueOf(kind, moments.min), asValueOf(kind, moments.max),
                         static_cast<double>(moments.mean()),
                         static_cast<double>(sqrt(moments.spread / moments.finite))};
  }
  return statistics;
}

}  // namespace loupe
