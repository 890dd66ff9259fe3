#include "model/analysis/statistics.h"

#include <cmath>

#include "model/analysis/moments_kernel.h"
#include "model/analysis/scan.h"

namespace loupe {
namespace {

/// Whether doubles were too narrow for a tile: its integers were rounded, or its squares left their range.
bool needsLongDoubles(const Moments& moments, ValueKind kind) {
  if (moments.finite == 0) return false;
  const long double largest = std::max(-moments.min, moments.max);
  return isInteger(kind) ? largest >= 0x1p53L : largest > 1e140L || (largest > 0 && largest < 1e-120L);
}

Moments wideMoments(Tensor::Reader& reader, const Region& tile) {
  std::vector<Scalar> values(valueCount(tile));
  reader.read(tile, values);
  const Overloaded widen{[](auto number) -> long double { return number; },
                         [](Complex z) -> long double { return toDouble(z); }};
  Moments moments;
  for (const Scalar& value : values) moments.add(std::visit(widen, value));
  return moments;
}

Moments scanMoments(const Tensor& tensor, const Work& work) {
  const Scan scan(tensor, work);
  std::vector<Moments> chunks(scan.chunks());
  scan.runExactly([&](Scan::Step step, auto& reader) {
    const Moments moments = momentsOf(reader.read(step.tile));
    const bool redo = needsLongDoubles(moments, tensor.layout().kind);
    chunks[step.chunk].merge(redo ? wideMoments(reader.source(), step.tile) : moments);
  });
  Moments whole;
  for (const Moments& chunk : chunks) whole.merge(chunk);
  return whole;
}

Scalar asValueOf(ValueKind kind, long double number) {
  switch (kind) {
    case ValueKind::Signed: return static_cast<int64_t>(number);
    case ValueKind::Unsigned: return static_cast<uint64_t>(number);
    // Adding zero turns -0 into 0: which of the two an extreme is would depend on the order of the scan.
    case ValueKind::Float: return static_cast<float>(number) + 0.0F;
    default: return static_cast<double>(number) + 0.0;
  }
}

}  // namespace

Statistics computeStatistics(const Tensor& tensor, const Work& work) {
  Statistics statistics{.count = tensor.count()};
  Moments moments;
  if (isWorthCounting(tensor)) {
    statistics.valueCounts = countValues(tensor, work);
    for (const auto& [value, count] : statistics.valueCounts) moments.add(value, count);
  } else {
    moments = scanMoments(tensor, work);
  }
  statistics.nan = moments.nan;
  statistics.inf = moments.infinite;
  statistics.zeros = moments.zeros;
  if (moments.finite > 0) {
    const ValueKind kind = tensor.layout().kind;
    statistics.finite = {asValueOf(kind, moments.min), asValueOf(kind, moments.max),
                         static_cast<double>(moments.mean),
                         static_cast<double>(std::sqrt(moments.spread / moments.finite))};
  }
  return statistics;
}

}  // namespace loupe
