#include "model/merge/update_size.h"

#include <algorithm>
#include <cmath>

#include "model/analysis/statistics.h"
#include "model/decode/stored_tensor.h"
#include "model/tensor/text.h"
#include "model/work/work.h"

namespace loupe {
namespace {

double rootMeanSquareOf(const TensorInfo& info, const Work& work) {
  const auto finite = computeStatistics(*openTensor(info), work).finite;
  if (!finite) throw Error("{} has no finite value", printable(info.name, 200));
  return std::hypot(finite->mean, finite->std);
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
    sizes[number].obstacle = errorIn([&] {
      const std::optional<TensorId>& update = targets[number].update;
      if (!update) throw Error("its update is not just B × A of two plain factors");
      sizes[number].update = rootMeanSquareOf(adapter.tensor(*update), part.part(0, 0.8));
      if (!fit) return;
      const AdapterFit::Match& match = fit->matches[number];
      if (match.status != AdapterFit::Status::Fits)
        throw Error("in the base, it is {}", wordsFor(match.status));
      sizes[number].base = rootMeanSquareOf(*match.base, part.part(0.8, 1));
    });
  };
  runInBatches(counts, work, measure, [](size_t /*number*/) {});
  return sizes;
}

}  // namespace loupe
