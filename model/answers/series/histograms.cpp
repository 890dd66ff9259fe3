#include "model/answers/series/histograms.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/answers/analysis/histogram.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

constexpr int kBinsOverTime = 63;

/// Calls `use` with the tensor at that step, unless the step has been deleted or lacks it.
void withTensorAt(const Series::Step& step, const std::string& name, const Work& work,
                  const std::function<void(const Tensor&)>& use) {
  faultIn([&] {
    const ModelPtr model = openModel(step.model, work);
    if (const auto id = model->unpacked()->findTensor(name)) use(*openTensor(model->unpacked()->tensor(*id)));
  });
}

/// Covers the bulk of the values, but for the steps at which they spread much further than at most.
Interval rangeOver(const std::vector<Statistics>& steps) {
  std::vector<Interval> ranges;
  for (const Statistics& step : steps)
    if (const auto& finite = step.finite)
      ranges.push_back({std::max(finite->range().low, finite->mean - 5 * finite->std),
                        std::min(finite->range().high, finite->mean + 5 * finite->std)});
  if (ranges.empty()) return {-1, 1};
  const auto widthOf = [](const Interval& range) { return range.high - range.low; };
  std::ranges::sort(ranges, {}, widthOf);
  const double usual = widthOf(ranges[(ranges.size() - 1) / 2]);
  Interval all = ranges.front();
  for (const Interval& range : ranges)
    if (usual == 0 || widthOf(range) <= 3 * usual)
      all = {std::min(all.low, range.low), std::max(all.high, range.high)};
  const double margin = all.low < all.high ? 0 : std::max(std::abs(all.low) / 2, 1.0);
  return {all.low - margin, all.high + margin};
}

}  // namespace

HistogramsOverTime histogramsOf(const Series& series, const Series::Track& track, const Work& work) {
  const size_t steps = series.steps.size();
  const Work quiet = work.withoutProgress();
  std::vector<Statistics> statistics(steps);
  for (size_t step = 0; step < steps; ++step) {
    work.report(0.5 * static_cast<double>(step) / static_cast<double>(steps));
    withTensorAt(series.steps[step], track.name, quiet,
                 [&](const Tensor& tensor) { statistics[step] = computeStatistics(tensor, quiet); });
    statistics[step].valueCounts = std::vector<ValueCount>();
  }
  HistogramsOverTime all{rangeOver(statistics), std::vector<HistogramsOverTime::Column>(steps)};
  for (size_t step = 0; step < steps; ++step) {
    work.report(0.5 + 0.5 * static_cast<double>(step) / static_cast<double>(steps));
    withTensorAt(series.steps[step], track.name, quiet, [&](const Tensor& tensor) {
      std::vector<int64_t>& counts = all.columns[step].counts;
      counts = computeHistogram(tensor, statistics[step], kBinsOverTime, all.range, quiet).counts;
      all.columns[step].outside = statistics[step].finiteCount() - std::reduce(counts.begin(), counts.end());
    });
  }
  return all;
}

}  // namespace loupe
