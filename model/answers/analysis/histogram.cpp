#include "model/answers/analysis/histogram.h"

#include <cmath>

#include "model/answers/analysis/scan.h"
#include "model/answers/analysis/slots_kernel.h"
#include "model/answers/analysis/tally.h"

namespace loupe {
namespace {

/// With more, settling the unsure values costs more than floats save over doubles.
constexpr double kTolerableDoubt = 0.005;

std::vector<double> equalEdges(Interval range, int bins) {
  std::vector<double> edges(bins + 1, range.high);
  const Wide width = Wide(range.high) - range.low;
  for (int i = 0; i < bins; ++i) edges[i] = static_cast<double>(range.low + width * i / bins);
  return edges;
}

int32_t exactSlot(const std::vector<double>& edges, double value) {
  const auto edgesPassed = std::ranges::upper_bound(edges, value) - edges.begin();
  return slots::kBelow + static_cast<int32_t>(value == edges.back() ? edgesPassed - 1 : edgesPassed);
}

template <class Real>
BinRuler<Real> rulerFor(const std::vector<double>& edges) {
  return {edges.front(), edges.back(), static_cast<int>(edges.size()) - 1, exactSlot(edges, 0)};
}

/// Counts by arithmetic where that is sure, and by comparing with the edges themselves where it is not.
template <class Real>
class BinCounter {
public:
  /// `expected` is about how many values will be scanned.
  BinCounter(const std::vector<double>& edges, int64_t expected)
      : edges_(edges),
        ruler_(rulerFor<Real>(edges)),
        counts_(ruler_.above + 1),
        pairs_(std::same_as<Real, float> && counts_.size() <= kMostPairedSlots &&
                       expected >= kLeastPairedValues
                   ? counts_.size() * counts_.size()
                   : 0) {}

  void add(double value, int64_t times) {
    // Unsure values tend to be one value many times over.
    if (value != lastValue_) {
      lastValue_ = value;
      lastSlot_ = exactSlot(edges_, value);
    }
    counts_[lastSlot_] += times;
  }

  void add(std::span<const Unaligned<Real>> values) {
    for (size_t done = 0; done < values.size(); done += kSlotBatch)
      addBatch(values.subspan(done, std::min(kSlotBatch, values.size() - done)));
  }

  void addTo(std::vector<int64_t>& bins) const {
    std::vector<int64_t> counts = counts_;
    for (size_t first = 0, pair = 0; pair < pairs_.size(); ++first) {
      for (size_t second = 0; second < counts.size(); ++second, ++pair) {
        counts[first] += pairs_[pair];
        counts[second] += pairs_[pair];
      }
    }
    for (size_t bin = 0; bin < bins.size(); ++bin) bins[bin] += counts[slots::kFirstBin + bin];
  }

private:
  static constexpr size_t kMostPairedSlots = slots::countFor(kDefaultBins);
  static constexpr int64_t kLeastPairedValues = 1 << 20;

  void addBatch(std::span<const Unaligned<Real>> values) {
    std::array<Real, kSlotBatch> unsure;
    const size_t doubts = countWhereSure(values, unsure.data());
    for (const Real value : std::span(unsure).first(doubts)) add(value, 1);
  }

  size_t countWhereSure(std::span<const Unaligned<Real>> values, Real* unsure) {
    if constexpr (std::same_as<Real, float>)
      if (pairs_.size() > 0 && values.size() == kSlotBatch)
        return countSlotPairs(values.template first<kSlotBatch>(), ruler_, pairs_.withRoomFor(kSlotBatch / 2),
                              unsure);
    return countSlots(values, ruler_, counts_.data(), unsure);
  }

  const std::vector<double>& edges_;
  BinRuler<Real> ruler_;
  std::vector<int64_t> counts_;
  Tally pairs_;  ///< a counter for each two slots; empty where so many would not pay
  double lastValue_ = NAN;
  int64_t lastSlot_ = 0;
};

template <class Real>
void scanInto(Histogram& histogram, const Tensor& tensor, const Work& work) {
  const auto count = [&](auto& counter, auto& reader, const Region& tile) {
    counter.add(readInPlace(tensor, reader, tile));
  };
  const auto makeCounter = [&] { return BinCounter<Real>(histogram.edges, tensor.count()); };
  for (const auto& counter : countInTiles<Real>(tensor, work, makeCounter, count))
    counter.addTo(histogram.counts);
}

}  // namespace

Histogram computeHistogram(const Tensor& tensor, const Statistics& statistics, int bins,
                           std::optional<Interval> range, const Work& work) {
  if (!statistics.finite) return {};
  const Interval covered = range.value_or(statistics.finite->range());
  Histogram histogram{equalEdges(covered, bins), std::vector<int64_t>(bins)};
  if (!statistics.valueCounts.empty()) {
    BinCounter<double> counter(histogram.edges, 0);
    for (const auto& [value, count] : statistics.valueCounts) counter.add(value, count);
    counter.addTo(histogram.counts);
  } else if (tensor.layout().fitsFloat && rulerFor<float>(histogram.edges).doubt < kTolerableDoubt) {
    scanInto<float>(histogram, tensor, work);
  } else {
    scanInto<double>(histogram, tensor, work);
  }
  return histogram;
}

}  // namespace loupe
