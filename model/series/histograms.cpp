#include "model/series/histograms.h"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "model/analysis/histogram.h"
#include "model/decode/stored_tensor.h"

namespace loupe {
namespace {

constexpr int kBinsOverTime = 63;

/// How far from zero the values go, leaving out the steps at which they go much further than at most.
double reachOf(const Series::Track& track) {
  std::vector<double> reaches;
  for (const auto& values : track.values)
    if (values && values->maxAbs > 0) reaches.push_back(std::min(values->maxAbs, 6 * values->rms));
  if (reaches.empty()) return 1;
  std::ranges::sort(reaches);
  const double usual = reaches[reaches.size() / 4];
  return std::min(1.1 * std::ranges::upper_bound(reaches, 3 * usual)[-1], DBL_MAX);
}

}  // namespace

HistogramsOverTime histogramsOf(const Series& series, const Series::Track& track, const Work& work) {
  const double reach = reachOf(track);
  HistogramsOverTime all{{-reach, reach}};
  const auto steps = static_cast<double>(series.steps.size());
  for (const Series::Step& step : series.steps) {
    work.report(static_cast<double>(all.columns.size()) / steps);
    HistogramsOverTime::Column& column = all.columns.emplace_back();
    // A step that has been deleted stays empty.
    faultIn([&] {
      const ModelPtr model = openModel(step.model, work.withoutProgress());
      const auto id = model->unpacked()->findTensor(track.name);
      if (!id) return;
      const TensorPtr tensor = openTensor(model->unpacked()->tensor(*id));
      const Statistics statistics = computeStatistics(*tensor, work.withoutProgress());
      column.counts =
          computeHistogram(*tensor, statistics, kBinsOverTime, all.range, work.withoutProgress()).counts;
      column.outside = statistics.finiteCount() - std::reduce(column.counts.begin(), column.counts.end());
    });
  }
  return all;
}

}  // namespace loupe
