#include "model/answers/analysis/percentiles.h"

#include <bit>
#include <cmath>

#include "model/answers/analysis/scan.h"

namespace loupe {
namespace {

using Ranks = std::vector<int64_t>;

std::vector<double> selectFromCounts(std::vector<ValueCount> counts, const Ranks& ranks) {
  std::erase_if(counts, [](const ValueCount& entry) { return !std::isfinite(entry.value); });
  std::ranges::sort(counts, {}, &ValueCount::value);
  std::vector<double> values;
  for (int64_t rank : ranks) {
    auto entry = counts.begin();
    for (; rank >= entry->count; ++entry) rank -= entry->count;
    values.push_back(entry->value);
  }
  return values;
}

/// Finds the values of given ranks in bounded memory. A value's bits are turned into a key that sorts as the
/// value does, and each pass over the tensor settles the next 16 bits of every wanted key.
template <class Real>
class RadixSelection {
public:
  explicit RadixSelection(const Ranks& ranks) {
    for (const int64_t rank : ranks) wanted_.push_back({.rank = rank});
  }

  std::vector<double> run(const Tensor& tensor, const Work& work) {
    constexpr double kPasses = kKeyBits / 16.0;
    for (int pass = 0; pass < kPasses; ++pass)
      settleDigit(tensor, work.part(pass / kPasses, (pass + 1) / kPasses), kKeyBits - 16 * (pass + 1));
    std::vector<double> values;
    values.reserve(wanted_.size());
    for (const Wanted& wanted : wanted_)
      values.push_back(std::bit_cast<Real>(wanted.key >= kTopBit ? wanted.key ^ kTopBit : ~wanted.key));
    return values;
  }

private:
  using Key = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
  static constexpr int kKeyBits = 8 * sizeof(Key);
  static constexpr Key kTopBit = Key{1} << (kKeyBits - 1);
  static constexpr size_t kDigits = 1 << 16;

  struct Wanted {
    Key key = 0;       ///< as far as it is settled
    int64_t rank = 0;  ///< among the values whose keys begin like it
  };

  static Key keyOf(Real value) {
    const auto bits = std::bit_cast<Key>(value);
    return bits ^ (-(bits >> (kKeyBits - 1)) | kTopBit);
  }

  void settleDigit(const Tensor& tensor, const Work& work, int shift) {
    const Key settledBits = ~Key{0} << shift << 16;
    std::vector<Key> prefixes;
    std::vector<uint8_t> isCandidate(kDigits, 0);
    const auto topDigit = [&](Key key) { return (key & settledBits) >> (kKeyBits - 16); };
    const auto tableOf = [&](Key key) -> size_t {
      return std::ranges::find(prefixes, key & settledBits) - prefixes.begin();
    };
    for (const Wanted& wanted : wanted_) {
      if (tableOf(wanted.key) == prefixes.size()) prefixes.push_back(wanted.key);
      isCandidate[topDigit(wanted.key)] = 1;
    }

    const auto countDigits = [&](std::vector<int64_t>& digits, auto& reader, const Region& tile) {
      for (const Real value : reader.read(tile)) {
        const Key key = keyOf(value);
        if (isCandidate[topDigit(key)] == 0 || !std::isfinite(value)) continue;
        const size_t table = tableOf(key);
        if (table < prefixes.size()) ++digits[table * kDigits + (key >> shift) % kDigits];
      }
    };
    const auto makeTables = [&] { return std::vector<int64_t>(prefixes.size() * kDigits); };
    const auto counts = countInTiles<Real>(tensor, work, makeTables, countDigits);

    for (Wanted& wanted : wanted_) {
      const size_t table = tableOf(wanted.key);
      Key digit = 0;
      for (; digit + 1 < kDigits; ++digit) {
        int64_t count = 0;
        for (const auto& ofWorker : counts) count += ofWorker[table * kDigits + digit];
        if (wanted.rank < count) break;
        wanted.rank -= count;
      }
      wanted.key |= digit << shift;
    }
  }

  std::vector<Wanted> wanted_;
};

std::vector<double> valuesAtRanks(const Tensor& tensor, const Statistics& statistics, const Ranks& ranks,
                                  Work work) {
  if (!statistics.valueCounts.empty()) return selectFromCounts(statistics.valueCounts, ranks);
  // Each thread needs megabytes of counters.
  work = work.withAtMost(16);
  return tensor.layout().fitsFloat ? RadixSelection<float>(ranks).run(tensor, work)
                                   : RadixSelection<double>(ranks).run(tensor, work);
}

}  // namespace

std::vector<double> computePercentiles(const Tensor& tensor, const Statistics& statistics,
                                       std::span<const double> percents, const Work& work) {
  if (!statistics.finite) return {};
  const int64_t lastRank = statistics.finiteCount() - 1;
  const auto positionOf = [&](double percent) { return Wide(percent) * lastRank / 100; };
  Ranks ranks;
  for (const double percent : percents) {
    const auto below = positionOf(percent).floor<int64_t>();
    ranks.insert(ranks.end(), {below, std::min(below + 1, lastRank)});
  }
  const std::vector<double> neighbours = valuesAtRanks(tensor, statistics, ranks, work);
  std::vector<double> percentiles;
  for (size_t i = 0; i < percents.size(); ++i) {
    const Wide share = positionOf(percents[i]) - ranks[2 * i];
    const Wide below = neighbours[2 * i];
    percentiles.push_back(static_cast<double>(below + share * (neighbours[2 * i + 1] - below)));
  }
  return percentiles;
}

}  // namespace loupe
