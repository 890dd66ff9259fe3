#include "model/answers/analysis/survey.h"

#include "model/base/work/work.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {

std::vector<Finding> surveyTensors(const Checkpoint& checkpoint, std::span<const TensorId> tensors, int bins,
                                   const Work& work,
                                   const std::function<void(const TensorSurvey&)>& receive) {
  struct Item {
    const TensorInfo& info;
    std::unique_ptr<TensorSurvey> survey;
    std::vector<Finding> findings;
  };
  std::vector<Item> items;
  std::vector<int64_t> sizes;
  for (const TensorId id : tensors) {
    const TensorInfo& info = checkpoint.tensor(id);
    if (info.fault) continue;
    items.push_back({info});
    sizes.push_back(info.count());
  }

  const auto survey = [&](size_t number, const Work& part) {
    Item& item = items[number];
    recordingBadData(item.findings, item.info.name, [&] {
      const TensorPtr tensor = openTensor(item.info);
      Statistics statistics = computeStatistics(*tensor, part.part(0, 0.5));
      Histogram histogram = computeHistogram(*tensor, statistics, bins, std::nullopt, part.part(0.5, 1));
      item.survey = std::make_unique<TensorSurvey>(
          TensorSurvey{item.info, std::move(statistics), std::move(histogram)});
    });
  };
  std::vector<Finding> findings;
  runInBatches(sizes, work, survey, [&](size_t number) {
    const Item item = std::move(items[number]);
    if (item.survey) receive(*item.survey);
    findings.insert(findings.end(), item.findings.begin(), item.findings.end());
  });
  return findings;
}

}  // namespace loupe
