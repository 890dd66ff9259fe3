#include "model/answers/analysis/survey.h"

#include <atomic>
#include <set>

#include "model/base/work/work.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe {
namespace {

/// For a scan whose caller will check that the file is unchanged.
class UnverifiedTensor final : public Tensor {
public:
  explicit UnverifiedTensor(TensorPtr inner) : Tensor(inner->layout()), inner_(std::move(inner)) {}

  TensorPtr unordered() const override { return std::make_shared<UnverifiedTensor>(inner_->unordered()); }
  void verifyUnchanged() const override {}
  int64_t missingBytes() const override { return inner_->missingBytes(); }

private:
  std::unique_ptr<Reader> makeReader(const std::stop_token& stop) const override {
    return inner_->reader(stop);
  }

  TensorPtr inner_;
};

bool liesInItsFileAlone(const TensorInfo& info, const Checkpoint& checkpoint) {
  return info.source && !info.recipe && !info.affine && info.file < std::ssize(checkpoint.files) &&
         info.source == checkpoint.files[info.file].source;
}

struct SurveyItem {
  const TensorInfo& info;
  /// Set if its file is yet to be checked.
  TensorPtr unverified;
  std::unique_ptr<TensorSurvey> survey;
  std::vector<Finding> findings;

  void measure(const Checkpoint& checkpoint, int bins, const Work& work) {
    TensorPtr tensor = openTensor(info);
    if (liesInItsFileAlone(info, checkpoint)) {
      unverified = tensor;
      tensor = std::make_shared<UnverifiedTensor>(tensor);
    }
    Statistics statistics = computeStatistics(*tensor, work.part(0, 0.5));
    Histogram histogram = computeHistogram(*tensor, statistics, bins, std::nullopt, work.part(0.5, 1));
    survey = std::make_unique<TensorSurvey>(TensorSurvey{info, std::move(statistics), std::move(histogram)});
  }
};

}  // namespace

std::vector<Finding> surveyTensors(const Checkpoint& checkpoint, std::span<const TensorId> tensors, int bins,
                                   const Work& work,
                                   const std::function<void(const TensorSurvey&)>& receive) {
  std::vector<SurveyItem> items;
  std::vector<int64_t> sizes;
  for (const TensorId id : tensors) {
    const TensorInfo& info = checkpoint.tensor(id);
    if (info.fault) continue;
    items.push_back({info});
    sizes.push_back(info.count());
  }

  // On Windows or a network drive, to look a file up takes as long as to scan a small tensor. So each is
  // checked once after a batch has been read, and not after each pass over a tensor.
  std::atomic<bool> hasReadSinceChecks = false;
  std::set<int> checkedFiles;
  const auto survey = [&](size_t number, const Work& part) {
    SurveyItem& item = items[number];
    hasReadSinceChecks = true;
    recordingBadData(item.findings, item.info.name, [&] { item.measure(checkpoint, bins, part); });
  };
  std::vector<Finding> findings;
  runInBatches(sizes, work, survey, [&](size_t number) {
    const SurveyItem item = std::move(items[number]);
    if (hasReadSinceChecks.exchange(false)) checkedFiles.clear();
    if (item.unverified && checkedFiles.insert(item.info.file).second) item.unverified->verifyUnchanged();
    if (item.survey) receive(*item.survey);
    findings.insert(findings.end(), item.findings.begin(), item.findings.end());
  });
  return findings;
}

}  // namespace loupe
