#include "model/analysis/histogram.h"

#include <cmath>
#include <utility>

#include "model/analysis/kernels.h"
#include "model/analysis/scan.h"

namespace loupe {
namespace {

std::vector<double> equalEdges(Interval range, int bins) {
  std::vector<double> edges(bins + 1, range.high);
  const long double width = static_cast<long double>(range.high) - range.low;
  for (int i = 0; i < bins; ++i) edges[i] = static_cast<double>(range.low + width * i / bins);
  return edges;
}

BinRuler rulerFor(Interval range, int bins) {
  const double binsPerUnit = bins / (range.high - range.low);
  const double largest = std::max(std::abs(range.low), std::abs(range.high));
  const double doubt = 8 * std::numeric_limits<double>::epsilon() * (largest * binsPerUnit + bins);
  return {range.low, binsPerUnit, bins, std::isnormal(binsPerUnit) ? doubt : 1};
}

/// Counts by arithmetic where that is sure, and by comparing with the edges themselves where it is not.
class BinCounter {
public:
  BinCounter(const std::vector<double>& edges, const BinRuler& ruler)
      : edges_(edges), ruler_(ruler), counts_(ruler.slots()) {}

  void add(double value, int64_t times) {
    // Unsure values tend to be one value, such as zero, many times over.
    if (value != lastValue_) {
      lastValue_ = value;
      const auto edgesPassed = std::ranges::upper_bound(edges_, value) - edges_.begin();
      lastSlot_ = BinRuler::kBelow + (value == edges_.back() ? ruler_.bins : edgesPassed);
    }
    counts_[lastSlot_] += times;
  }

  template <class Real>
  void add(std::span<const Real> values) {
    slots_.resize(values.size());
    findSlots(values, ruler_, slots_.data());
    int64_t* counts = counts_.data();
    for (const int32_t slot : slots_) ++counts[slot];
    auto unsure = slots_.begin();
    for (int64_t left = std::exchange(counts_[BinRuler::kUnsure], 0); left > 0; --left, ++unsure) {
      unsure = std::find(unsure, slots_.end(), BinRuler::kUnsure);
      add(values[unsure - slots_.begin()], 1);
    }
  }

  void addTo(std::vector<int64_t>& bins) const {
    for (size_t bin = 0; bin < bins.size(); ++bin) bins[bin] += counts_[BinRuler::kFirstBin + bin];
  }

private:
  const std::vector<double>& edges_;
  BinRuler ruler_;
  std::vector<int64_t> counts_;
  std::vector<int32_t> slots_;
  double lastValue_ = NAN;
  int64_t lastSlot_ = 0;
};

}  // namespace

Histogram computeHistogram(const Tensor& tensor, const Statistics& statistics, int bins,
                           std::optional<Interval> range, const Work& work) {
  if (!statistics.finite) return {};
  const Interval covered = range.value_or(statistics.finite->range());
  Histogram histogram{equalEdges(covered, bins), std::vector<int64_t>(bins)};
  BinCounter blank(histogram.edges, rulerFor(covered, bins));
  if (!statistics.valueCounts.empty()) {
    for (const auto& [value, count] : statistics.valueCounts) blank.add(value, count);
    blank.addTo(histogram.counts);
    return histogram;
  }
  const Scan scan(tensor, work);
  std::vector<BinCounter> counters(scan.workers(), blank);
  scan.runExactly([&](Scan::Step step, auto& reader) { counters[step.worker].add(reader.read(step.tile)); });
  for (const BinCounter& counter : counters) counter.addTo(histogram.counts);
  return histogram;
}

}  // namespace loupe
