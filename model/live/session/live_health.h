#pragma once

#include <QTimer>
#include <unordered_map>

#include "model/answers/health/adapter_fit.h"
#include "model/answers/health/checksums.h"
#include "model/answers/health/value_check.h"
#include "model/live/session/job_queue.h"
#include "model/live/session/live_updates.h"
#include "model/live/session/outline.h"

namespace loupe {

/// The findings on one model, which has been unpacked. Its shapes are examined at once; a scan of its values
/// and a fit to a base add theirs when they are asked for.
class LiveHealth : public QObject {
  Q_OBJECT

public:
  LiveHealth(JobQueue& jobs, const ModelPtr& model);

  const CheckpointPtr& checkpoint() const { return checkpoint_; }
  /// Whether the model's keys have been read, so that the UI thread may ask for them.
  const ModelPtr& model() const { return model_; }
  /// Null until the headers and side files have been examined.
  const std::shared_ptr<const Examination>& examination() const { return examination_; }
  /// Set if the examination has failed or was cancelled.
  const QString& examinationError() const { return examinationError_; }
  const std::vector<Finding>& findings() const { return findings_; }
  const SeverityCounts& counts() const { return counts_; }
  /// Nothing if the finding is not of a tensor that is there.
  std::optional<TensorId> tensorOf(const Finding& finding) const;
  /// One for each tensor. They fill in as results arrive.
  std::shared_ptr<const PerTensor<TensorHealth>> tensors() const { return tensors_; }
  /// Those whose results have changed since the last call.
  TensorIds takeChangedTensors() { return std::exchange(changedTensors_, {}); }

  /// Reads every value. After a cancel, it goes on from where it was.
  void scan();
  bool canScan() const { return examination_ && !isScanning() && scanned_ < scannable_; }
  bool isScanning() const { return scanning_.isBusy() || weighing_.isBusy(); }
  bool hasStatistics() const { return scanned_ > 0; }
  /// How much of the values the findings cover.
  QString scanText() const;
  /// A sentence if the scan found a file's last tensor all zero, and otherwise nothing.
  QString blankEndText() const;

  /// Hashes the files, and verifies the checksums that came with them.
  void verify();
  bool isVerifying() const { return verifying_.isBusy(); }
  const std::optional<Verification>& verification() const { return verification_; }
  /// What the checksums say, or why they say nothing.
  QString verificationText() const;

  /// Reads the base's headers and checks the adapter or the projector against them.
  void fitTo(const std::string& basePath);
  const std::string& basePath() const { return basePath_; }
  const std::optional<AdapterFit>& fit() const { return fit_; }
  const QString& fitError() const { return fitError_; }
  LiveUpdates& updates() { return updates_; }

signals:
  /// Any finding or statistic has changed, or a scan has made progress.
  void changed();
  void findingsChanged();
  /// The examination has ended, well or not.
  void examined();
  void scanEnded();

private:
  struct Examined;

  void collect();
  void announce();
  void addValueFindings(std::vector<Finding> found);
  void endScan(std::optional<JobFailure> failure);
  /// The last step of a whole scan, which sets each tensor against its like.
  void weighTensors();
  void setFit(std::optional<AdapterFit> fit, const QString& error);
  void gatherFindings();
  void takeNoteOf(std::span<const Finding> added);

  ModelPtr model_;
  CheckpointPtr checkpoint_;
  std::shared_ptr<const Examination> examination_;
  QString examinationError_;
  std::unordered_map<std::string_view, TensorId> tensorsByName_;
  std::shared_ptr<PerTensor<TensorHealth>> tensors_;
  TensorIds changedTensors_;
  std::vector<Finding> findings_;

  SeverityCounts counts_{findings_};
  size_t valueFindings_ = 0;  ///< how many of them, at the end, the scan found
  int64_t scannable_ = 0;
  int64_t scanned_ = 0;
  std::optional<JobFailure> scanFailure_;
  std::shared_ptr<Inbox<CheckedTensor>> inbox_ = std::make_shared<Inbox<CheckedTensor>>();
  std::vector<Finding> unannounced_;
  QTimer collecting_;
  QTimer announcing_;

  std::optional<Verification> verification_;
  std::optional<JobFailure> verifyFailure_;

  std::string basePath_;
  std::optional<AdapterFit> fit_;
  QString fitError_;

  JobSlot examining_;
  JobSlot scanning_;
  JobSlot weighing_;
  JobSlot verifying_;
  JobSlot fitting_;
  LiveUpdates updates_;
};

}  // namespace loupe
