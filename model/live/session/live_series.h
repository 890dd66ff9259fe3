#pragma once

#include <QObject>
#include <QTimer>

#include "model/answers/series/series.h"
#include "model/live/session/job_queue.h"

namespace loupe {

/// The series of a run's folder, which takes in each new step once that is complete.
class LiveSeries : public QObject {
  Q_OBJECT

public:
  LiveSeries(JobQueue& jobs, std::string folder);

  const std::string& folder() const { return folder_; }
  /// Null until the first scan has ended.
  const std::shared_ptr<const Series>& series() const { return series_; }
  /// Set if the last scan failed or was cancelled. No further one starts by itself.
  const std::optional<JobFailure>& failure() const { return failure_; }

  /// Measures the steps that have appeared or changed since the last scan.
  void scan();

signals:
  void changed();

private:
  void lookForNews();

  std::string folder_;
  std::shared_ptr<const Series> series_;
  std::optional<JobFailure> failure_;
  QTimer polling_;
  JobSlot looking_;
  JobSlot scanning_;
};

}  // namespace loupe
