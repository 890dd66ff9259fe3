#include "model/merge/update_size.h"

#include <algorithm>
#include <cmath>

#include "model/analysis/statistics.h"
#include "model/decode/stored_tensor.h"
#include "model/work/batches.h"

namespace loupe {
namespace {

std::optional<double> rootMeanSquareOf(const TensorInfo& info, const Work& work) {
  std::optional<double> size;
  std::vector<Finding> leftToTheScan;
  recordingBadData(leftToTheScan, info.name, [&] {
    if (const auto finite = computeStatistics(*openTensor(info), work).finite)
      size = std::hypot(finite->mean, finite->std);
  });
  return size;
}

}  // namespace

std::vector<UpdateSize> measureUpdates(const Examination& adapter, const AdapterFit* fit, const Work& work) {
  if (!adapter.adapter) return {};
  const std::vector<Adapter::Target>& targets = adapter.adapter->targets;
  std::vector<int64_t> counts(targets.size());
  std::ranges::transform(targets, counts.begin(), [](const Adapter::Target& target) {
    return target.update ? elementCount(target.shape) : 0;
  });
  std::vector<UpdateSize> sizes(targets.size());
  const auto measure = [&](size_t number, const Work& part) {
    const std::optional<int>& update = targets[number].update;
    if (!update) return;
    sizes[number].update = rootMeanSquareOf(adapter.tensor(*update), part.part(0, 0.8));
    if (fit && fit->matches[number].status == AdapterFit::Status::Fits)
      sizes[number].base = rootMeanSquareOf(*fit->matches[number].base, part.part(0.8, 1));
  };
  runInBatches(counts, work, measure, [](size_t /*number*/) {});
  return sizes;
}

}  // namespace loupe
