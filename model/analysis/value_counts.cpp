#include "model/analysis/value_counts.h"

#include "model/analysis/scan.h"
#include "model/analysis/tally.h"
#include "model/decode/convert.h"
#include "model/io/byte_reader.h"
#include "model/io/system.h"

namespace loupe {
namespace {

constexpr int64_t kCountedTileValues = 1 << 18;

template <class Pattern>
void tallyPatterns(Bytes bytes, Tally& tally) {
  uint32_t* counts = tally.withRoomFor(bytes.size());
  const uint8_t* next = bytes.data();
  const uint8_t* end = next + bytes.size();
  for (; end - next >= 64; next += 64) {
    fetchAhead<64>(next);
#pragma GCC unroll 64
    for (size_t i = 0; i < 64; i += sizeof(Pattern)) ++counts[loadNumber<Pattern>(next + i)];
  }
  for (; next != end; next += sizeof(Pattern)) ++counts[loadNumber<Pattern>(next)];
}

template <class Pattern>
std::vector<ValueCount> countPatterns(const Tensor& tensor, DType dtype, const Work& work) {
  constexpr size_t kPatterns = size_t{1} << (8 * sizeof(Pattern));
  const auto tallyTile = [](Tally& tally, auto& reader, const Region& tile) {
    tallyPatterns<Pattern>(reader.source().elements(tile), tally);
  };
  const auto tallies = countInTiles<float>(tensor, work, Tally(kPatterns), tallyTile, kCountedTileValues);

  std::vector<Pattern> patterns;
  std::vector<ValueCount> counts;
  for (size_t pattern = 0; pattern < kPatterns; ++pattern) {
    int64_t count = 0;
    for (const Tally& tally : tallies) count += tally[pattern];
    if (count == 0) continue;
    patterns.push_back(pattern);
    counts.push_back({.count = count});
  }
  std::vector<float> values(patterns.size());
  convert(dtype, reinterpret_cast<const uint8_t*>(patterns.data()), values);
  for (size_t i = 0; i < values.size(); ++i) counts[i].value = values[i];
  return counts;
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

}  // namespace loupe
