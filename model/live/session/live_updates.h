#pragma once

#include <QObject>

#include "model/answers/merge/merge_check.h"
#include "model/answers/merge/update_sizes.h"
#include "model/live/session/job_queue.h"

namespace loupe {

/// What is measured of a LoRA's updates. Both results follow the base when it changes.
class LiveUpdates : public QObject {
  Q_OBJECT

public:
  explicit LiveUpdates(JobQueue& jobs);

  void setSubject(std::shared_ptr<const Examination> adapter, std::optional<AdapterFit> fit);

  /// Computes every update, unless that has been done or begun.
  void measureSizes();
  /// Null until the updates have been computed.
  const std::shared_ptr<const std::vector<UpdateSize>>& sizes() const { return sizes_; }
  const QString& sizesError() const { return sizesError_; }

  /// Null until the adapter has been fitted to a base.
  void checkMergeIn(const std::string& path);
  const std::string& mergedPath() const { return mergedPath_; }
  const std::shared_ptr<const MergeReport>& merge() const { return merge_; }
  const ModelPtr& mergedModel() const { return mergedModel_; }
  const QString& mergeError() const { return mergeError_; }

signals:
  void changed();

private:
  std::shared_ptr<const Examination> adapter_;
  std::optional<AdapterFit> fit_;
  bool areSizesWanted_ = false;
  std::shared_ptr<const std::vector<UpdateSize>> sizes_;
  QString sizesError_;
  std::string mergedPath_;
  ModelPtr mergedModel_;
  std::shared_ptr<const MergeReport> merge_;
  QString mergeError_;
  JobSlot measuring_;
  JobSlot checking_;
};

}  // namespace loupe
