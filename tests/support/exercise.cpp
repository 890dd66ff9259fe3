#include "tests/support/exercise.h"

#include <algorithm>
#include <numeric>

#include "model/analysis/histogram.h"
#include "model/analysis/raster.h"
#include "model/decode/stored_tensor.h"
#include "model/formats/open_checkpoint.h"
#include "model/health/adapter_fit.h"
#include "model/health/value_check.h"
#include "model/packing/unpacking.h"
#include "model/tensor/error.h"
#include "model/tokenizer/metadata_meaning.h"

namespace loupe::test {
namespace {

constexpr size_t kMostTensors = 64;
constexpr int64_t kLongestScan = 1 << 14;

void exerciseValues(const Tensor& tensor) {
  if (tensor.count() == 0) return;
  const Work work{.threads = 1};
  readExactly(tensor, regionAt(indexAt(wholeRegion(tensor.shape()), tensor.count() - 1)));
  if (tensor.count() > kLongestScan) return;
  const Statistics statistics = computeStatistics(tensor, work);
  const Histogram histogram = computeHistogram(tensor, statistics, 16, std::nullopt, work);
  if (std::reduce(histogram.counts.begin(), histogram.counts.end()) != statistics.finiteCount()) {
    throw std::logic_error("the histogram does not hold every finite value");
  }
  const Plane plane = Plane::initial(tensor.shape());
  reduceToRaster(tensor, plane, {plane.whole(), 3, 5}, work);
}

void exerciseChecks(const std::shared_ptr<const Checkpoint>& checkpoint) {
  const Work work{.threads = 1};
  const Examination model = examine(checkpoint, work);
  if (model.adapter) fitAdapter(model, checkpoint, work);
  if (model.tokenizer && model.tokenizer->size > 0)
    model.tokenizer->spelling(model.tokenizer->at(model.tokenizer->size - 1));
  std::vector<int> tensors = checkpoint->allWithUpdates();
  tensors.resize(std::min(tensors.size(), kMostTensors));
  std::erase_if(tensors, [&](int number) { return model.tensor(number).count() > kLongestScan; });
  checkValues(model, tensors, work, [](const CheckedTensor& /*tensor*/) {});
}

}  // namespace

void exercise(const std::string& path) {
  Checkpoint checkpoint;
  try {
    checkpoint = openCheckpoint(path);
  } catch (const Error&) {
    return;
  }
  checkpoint.totalsOf(checkpoint.allTensors()).text();
  for (const MetadataEntry& entry : checkpoint.metadata)
    explainedText(checkpoint, entry.key, entry.value, 200);
  exerciseChecks(unpacked(std::make_shared<const Checkpoint>(checkpoint)));
  for (const TensorInfo& info :
       std::span(checkpoint.tensors).first(std::min(checkpoint.tensors.size(), kMostTensors))) {
    recordingBadData(checkpoint.findings, info.name, [&] {
      if (const TensorPtr tensor = info.fault ? openRawBytes(info) : openTensor(info))
        exerciseValues(*tensor);
    });
  }
  for (const FindingGroup& group : groupFindings(checkpoint.findings)) group.tensorsText();
}

}  // namespace loupe::test
