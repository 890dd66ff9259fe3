#include "model/session/live_updates.h"

#include "model/compare/measuring.h"
#include "model/compare/pairing.h"
#include "model/formats/open_checkpoint.h"
#include "model/packing/unpacking.h"
#include "model/tensor/error.h"

namespace loupe {

LiveUpdates::LiveUpdates(JobQueue& jobs)
    : measuring_(jobs, tr("Computing the updates")), checking_(jobs, tr("Checking the merge")) {}

void LiveUpdates::setSubject(std::shared_ptr<const Examination> adapter, std::optional<AdapterFit> fit) {
  adapter_ = std::move(adapter);
  fit_ = std::move(fit);
  measuring_.abandon();
  sizes_.reset();
  if (areSizesWanted_) measureSizes();
  checkMergeIn(mergedPath_);
}

void LiveUpdates::measureSizes() {
  areSizesWanted_ = true;
  if (sizes_ || measuring_.isBusy()) return;
  measuring_.start([adapter = adapter_, fit = fit_](
                       const Work& work) { return measureUpdates(*adapter, fit ? &*fit : nullptr, work); },
                   [this](std::vector<UpdateSize> sizes) {
                     sizes_ = std::make_shared<std::vector<UpdateSize>>(std::move(sizes));
                     emit changed();
                   });
}

void LiveUpdates::checkMergeIn(const std::string& path) {
  mergedPath_ = path;
  checking_.abandon();
  merge_.reset();
  mergeError_.clear();
  emit changed();
  if (!fit_ || mergedPath_.empty()) return;
  checking_.start(
      [adapter = adapter_, fit = *fit_, path = mergedPath_](const Work& work) {
        const auto merged = unpacked(std::make_shared<Checkpoint>(openCheckpoint(path, work.part(0, 0))));
        if (merged->files.front().path == fit.base->files.front().path)
          throw Error("it is the model that is chosen as the base");
        Comparison comparison = pairCheckpoints({fit.base, merged}, {}, work);
        measureAll(comparison, work.part(0, 0.2));
        return checkMerge(*adapter, fit, comparison, work.part(0.2, 1));
      },
      [this](MergeReport report) {
        merge_ = std::make_shared<MergeReport>(std::move(report));
        emit changed();
      },
      [this](const JobFailure& failure) {
        mergeError_ = failure.cancelled ? tr("it was cancelled") : failure.message;
        emit changed();
      });
}

}  // namespace loupe
