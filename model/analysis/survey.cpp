#include "model/analysis/survey.h"

#include <algorithm>

#include "model/decode/stored_tensor.h"

namespace loupe {
namespace {

/// Starting threads for each small tensor would cost more than it saves, so those get one thread each.
constexpr int64_t kLargeTensorValues = 1 << 23;
constexpr size_t kBatchTensors = 64;

struct Outcome {
  std::optional<TensorSurvey> survey;
  std::vector<Finding> findings;
};

void surveyOne(const TensorInfo& info, int bins, const Work& work, Outcome& outcome) {
  recordingBadData(outcome.findings, info.name, [&] {
    const TensorPtr tensor = openTensor(info);
    Statistics statistics = computeStatistics(*tensor, work.part(0, 0.5));
    Histogram histogram = computeHistogram(*tensor, statistics, bins, std::nullopt, work.part(0.5, 1));
    outcome.survey.emplace(info, std::move(statistics), std::move(histogram));
  });
}

/// One large tensor, or a run of small ones.
size_t batchSize(std::span<const TensorInfo* const> waiting) {
  const auto candidates = waiting.first(std::min(waiting.size(), kBatchTensors));
  const auto large =
      std::ranges::find_if(candidates, [](auto* info) { return info->count() >= kLargeTensorValues; });
  return std::max<size_t>(large - candidates.begin(), 1);
}

}  // namespace

std::vector<Finding> surveyTensors(const Checkpoint& checkpoint, std::span<const int> tensors, int bins,
                                   const Work& work,
                                   const std::function<void(const TensorSurvey&)>& receive) {
  std::vector<const TensorInfo*> readable;
  std::vector<double> valuesBefore{0};
  for (const int number : tensors) {
    const TensorInfo& info = checkpoint.tensors[number];
    if (info.fault) continue;
    readable.push_back(&info);
    valuesBefore.push_back(valuesBefore.back() + info.count() + 1);
  }
  std::vector<Finding> findings;
  for (size_t done = 0; done < readable.size();) {
    std::vector<Outcome> outcomes(batchSize(std::span(readable).subspan(done)));
    const Work batch = work.part(valuesBefore[done] / valuesBefore.back(),
                                 valuesBefore[done + outcomes.size()] / valuesBefore.back());
    const Work each = outcomes.size() == 1 ? batch : Work{work.stop, 1};
    parallelFor(std::ssize(outcomes), batch, [&](int /*worker*/, int64_t item) {
      surveyOne(*readable[done + item], bins, each, outcomes[item]);
    });
    for (const Outcome& outcome : outcomes) {
      if (outcome.survey) receive(*outcome.survey);
      findings.insert(findings.end(), outcome.findings.begin(), outcome.findings.end());
    }
    done += outcomes.size();
  }
  return findings;
}

}  // namespace loupe
