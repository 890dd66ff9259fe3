#include "model/answers/analysis/statistics.h"

#include <cmath>

#include "model/answers/analysis/moments.h"
#include "model/answers/analysis/scan.h"
#include "model/answers/analysis/tally.h"
#include "model/base/io/byte_reader.h"
#include "model/base/io/system.h"
#include "model/reading/decode/convert.h"

namespace loupe {
namespace {

/// Values that are not decoded need only fit the second-level cache.
constexpr int64_t kUndecodedTileValues = 1 << 17;
/// Merging a tile's moments costs as much as measuring a thousand values.
constexpr int64_t kMomentTileValues = 1 << 15;

template <class Pattern>
void tallyPatterns(Bytes bytes, Tally& tally) {
  uint32_t* counts = tally.withRoomFor(bytes.size());
  const uint8_t* next = bytes.data();
  const uint8_t* end = next + bytes.size();
  for (; end - next >= 64; next += 64) {
    fetchAhead<64>(next);
#pragma GCC unroll 8
    for (size_t i = 0; i < 64; i += sizeof(uint64_t)) {
      // One load serves several counters, since their own loads and stores are what the loop waits for.
      const auto word = loadNumber<uint64_t>(next + i);
#pragma GCC unroll 8
      for (size_t bit = 0; bit < 64; bit += 8 * sizeof(Pattern)) ++counts[static_cast<Pattern>(word >> bit)];
    }
  }
  for (; next != end; next += sizeof(Pattern)) ++counts[loadNumber<Pattern>(next)];
}

template <class Pattern>
std::vector<ValueCount> countPatterns(const Tensor& tensor, DType dtype, const Work& work) {
  constexpr size_t kPatterns = size_t{1} << (8 * sizeof(Pattern));
  const auto tallyTile = [](Tally& tally, auto& reader, const Region& tile) {
    tallyPatterns<Pattern>(reader.source().elements(tile), tally);
  };
  const auto tallies =
      countInTiles<float>(tensor, work, [] { return Tally(kPatterns); }, tallyTile, kUndecodedTileValues);

  std::vector<Pattern> patterns;
  std::vector<ValueCount> counts;
  for (size_t run = 0; run < kPatterns; run += Tally::kRun) {
    if (std::ranges::all_of(tallies, [&](const Tally& tally) { return tally.isZeroFrom(run); })) continue;
    for (size_t pattern = run; pattern < run + Tally::kRun; ++pattern) {
      int64_t count = 0;
      for (const Tally& tally : tallies) count += tally[pattern];
      if (count == 0) continue;
      patterns.push_back(pattern);
      counts.push_back({.count = count});
    }
  }
  std::vector<float> values(patterns.size());
  convert(dtype, reinterpret_cast<const uint8_t*>(patterns.data()), values);
  for (size_t i = 0; i < values.size(); ++i) counts[i].value = values[i];
  return counts;
}

/// Whether doubles were too narrow for a tile: its integers were rounded, or its fourth powers left their
/// range.
bool needsWideNumbers(const Moments& moments, ValueKind kind) {
  if (moments.finite == 0) return false;
  const auto largest = static_cast<double>(std::max(-moments.min, moments.max));
  return isInteger(kind) ? largest >= 0x1p53 : largest > 1e70 || (largest > 0 && largest < 1e-55);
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
  const bool isBrainFloat = values->layout().elementType == DType::BF16;
  const auto measure = [&](TileReader<Real>& reader, const Region& tile) {
    const Moments moments = isBrainFloat ? momentsOf(viewedAs<BrainFloat>(reader.source().elements(tile)))
                                         : momentsOf(readInPlace(*values, reader, tile));
    return needsWideNumbers(moments, tensor.layout().kind) ? wideMoments(reader.source(), tile) : moments;
  };
  const auto whole = reduceTiles<Moments>(
      values->tiling(isBrainFloat ? kUndecodedTileValues : kMomentTileValues), work,
      [&] { return TileReader<Real>(*values, work.stop); }, measure);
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
  double fourths = 0;
  for (const auto& [value, count] : counts) {
    if (!std::isfinite(value)) continue;
    const double square = (value - mean) * (value - mean);
    moments.spread += square * count;
    fourths += square * square * count;
  }
  moments.fourths = fourths;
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

Statistics statisticsFrom(const Moments& moments, const Tensor& tensor) {
  Statistics statistics{.count = tensor.count()};
  statistics.nan = moments.nan;
  statistics.inf = moments.infinite;
  statistics.zeros = moments.zeros;
  if (moments.finite > 0) {
    const ValueKind kind = tensor.layout().kind;
    statistics.finite = {asValueOf(kind, moments.min), asValueOf(kind, moments.max),
                         static_cast<double>(moments.mean()),
                         static_cast<double>(sqrt(moments.spread / moments.finite))};
    if (moments.min < moments.max && moments.spread > 0)
      statistics.finite->kurtosis =
          static_cast<double>(moments.fourths * moments.finite / (moments.spread * moments.spread)) - 3;
  }
  return statistics;
}

Statistics scanStatistics(const Tensor& tensor, const Work& work) {
  return statisticsFrom(
      tensor.layout().fitsFloat ? scanMoments<float>(tensor, work) : scanMoments<double>(tensor, work),
      tensor);
}

}  // namespace

bool isWorthCounting(const Tensor& tensor) {
  const int64_t width = traitsOf(tensor.layout().elementType.value_or(DType::F32)).blockBytes;
  return width <= 2 && tensor.count() >= int64_t{4} << (8 * width);
}

std::vector<ValueCount> countValues(const Tensor& tensor, const Work& work) {
  const DType dtype = tensor.layout().elementType.value_or(DType::Unknown);
  return traitsOf(dtype).blockBytes == 1 ? countPatterns<uint8_t>(tensor, dtype, work)
                                         : countPatterns<uint16_t>(tensor, dtype, work);
}

Statistics computeStatistics(const Tensor& tensor, const Work& work) {
  if (!isWorthCounting(tensor)) return scanStatistics(tensor, work);
  std::vector<ValueCount> counts = countValues(tensor, work);
  Statistics statistics = statisticsFrom(countedMoments(counts), tensor);
  statistics.valueCounts = std::move(counts);
  return statistics;
}

Statistics computeSummary(const Tensor& tensor, const Work& work) {
  // Any other type would have to be decoded first, which takes longer than counting.
  if (tensor.layout().elementType == DType::BF16) return scanStatistics(tensor, work);
  Statistics statistics = computeStatistics(tensor, work);
  statistics.valueCounts = std::vector<ValueCount>();
  return statistics;
}

}  // namespace loupe
