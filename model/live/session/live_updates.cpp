#include "model/live/session/live_updates.h"

#include "model/answers/compare/judge/judging.h"
#include "model/answers/compare/pair/pairing.h"
#include "model/base/tensor/error.h"

namespace loupe {

LiveUpdates::LiveUpdates(JobQueue& jobs)
    : measuring_(jobs, tr("Computing the updates")), checking_(jobs, tr("Checking the merge")) {}

void LiveUpdates::setSubject(std::shared_ptr<const Examination> adapter, std::optional<AdapterFit> fit) {
  adapter_ = std::move(adapter);
  fit_ = std::move(fit);
  measuring_.abandon();
  sizes_.reset();
  sizesError_.clear();
  if (areSizesWanted_) measureSizes();
  checkMergeIn(mergedPath_);
}

void LiveUpdates::measureSizes() {
  areSizesWanted_ = true;
  if (sizes_ || measuring_.isBusy()) return;
  sizesError_.clear();
  measuring_.start([adapter = adapter_, fit = fit_](
                       const Work& work) { return measureUpdates(*adapter, fit ? &*fit : nullptr, work); },
                   [this](std::vector<UpdateSize> sizes) {
                     sizes_ = std::make_shared<std::vector<UpdateSize>>(std::move(sizes));
                     emit changed();
                   },
                   [this](const JobFailure& failure) {
                     sizesError_ = failure.message;
                     emit changed();
                   });
}

void LiveUpdates::checkMergeIn(const std::string& path) {
  mergedPath_ = path;
  checking_.abandon();
  merge_.reset();
  mergedModel_.reset();
  mergeError_.clear();
  emit changed();
  if (!fit_ || mergedPath_.empty()) return;
  checking_.start(
      [adapter = adapter_, fit = *fit_, path = mergedPath_](const Work& work) {
        const ModelPtr merged = openModel(path, work.part(0, 0));
        if (merged->stored()->files.front().path == fit.base->stored()->files.front().path)
          throw Error("it is the model that is chosen as the base");
        Comparison comparison = pairModels({fit.base, merged}, {.unpacks = true}, work);
        measureAndJudge(comparison, work.part(0, 0.2));
        return std::pair(merged, checkMerge(*adapter, fit, comparison, work.part(0.2, 1)));
      },
      [this](std::pair<ModelPtr, MergeReport> result) {
        mergedModel_ = std::move(result.first);
        merge_ = std::make_shared<MergeReport>(std::move(result.second));
        emit changed();
      },
      [this](const JobFailure& failure) {
        mergeError_ = failure.message;
        emit changed();
      });
}

}  // namespace loupe
