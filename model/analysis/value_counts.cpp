#include "model/analysis/value_counts.h"

#include <utility>

#include "model/analysis/scan.h"
#include "model/decode/convert.h"
#include "model/io/byte_reader.h"

namespace loupe {
namespace {

constexpr int64_t kTileValues = 1 << 18;

/// Narrow counters keep the patterns in use within the first-level cache.
template <class Pattern>
class PatternCounter {
public:
  static constexpr size_t kPatterns = size_t{1} << (8 * sizeof(Pattern));

  void add(Bytes bytes) {
    if (pending_ + bytes.size() > std::numeric_limits<uint32_t>::max()) carry();
    pending_ += bytes.size();
    uint32_t* counts = recent_.data();
    const uint8_t* next = bytes.data();
    const uint8_t* end = next + bytes.size();
    for (; end - next >= 64; next += 64) {
      __builtin_prefetch(next + 2048);
#pragma GCC unroll 64
      for (size_t i = 0; i < 64; i += sizeof(Pattern)) ++counts[loadNumber<Pattern>(next + i)];
    }
    for (; next != end; next += sizeof(Pattern)) ++counts[loadNumber<Pattern>(next)];
  }

  int64_t countOf(size_t pattern) const {
    return recent_[pattern] + (carried_.empty() ? 0 : carried_[pattern]);
  }

private:
  void carry() {
    carried_.resize(kPatterns);
    for (size_t pattern = 0; pattern < kPatterns; ++pattern)
      carried_[pattern] += std::exchange(recent_[pattern], 0);
    pending_ = 0;
  }

  std::vector<uint32_t> recent_ = std::vector<uint32_t>(kPatterns);
  std::vector<int64_t> carried_;
  size_t pending_ = 0;
};

template <class Pattern>
std::vector<ValueCount> countPatterns(const Tensor& tensor, DType dtype, const Work& work) {
  const Scan scan(tensor, work, kTileValues);
  std::vector<PatternCounter<Pattern>> counters(scan.workers());
  scan.run<float>(
      [&](Scan::Step step, auto& reader) { counters[step.worker].add(reader.source().elements(step.tile)); });

  std::vector<Pattern> patterns;
  std::vector<ValueCount> counts;
  for (size_t pattern = 0; pattern < PatternCounter<Pattern>::kPatterns; ++pattern) {
    int64_t count = 0;
    for (const auto& counter : counters) count += counter.countOf(pattern);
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
