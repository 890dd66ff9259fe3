#pragma once

#include <QObject>
#include <QThreadPool>
#include <QTimer>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "model/work/work.h"

namespace loupe {

struct JobFailure {
  QString message;
  bool cancelled = false;
};

/// Runs jobs on worker threads, the newest first, and reports back on the thread that owns it.
///
/// Labelled jobs are long and take every core. They give the quick ones that were asked for with them a head
/// start, so that a preview is on the screen first.
class JobQueue : public QObject {
  Q_OBJECT

public:
  struct Job;

  struct Activity {
    QString label;
    double progress = 0;
    double milliseconds = 0;
  };

  JobQueue();
  ~JobQueue() override;

  bool isIdle() const { return jobs_.empty(); }
  /// The oldest labelled job that someone still waits for.
  std::optional<Activity> activity() const;
  /// Stops the labelled jobs. Their owners are told that they were cancelled.
  void cancelAll();

signals:
  void activityChanged();

protected:
  void customEvent(QEvent* event) override;

private:
  friend class JobSlot;

  class Worker : public QRunnable {
  public:
    explicit Worker(JobQueue& queue) : queue_(queue) { setAutoDelete(false); }
    void run() override { queue_.runNewest(); }

  private:
    JobQueue& queue_;
  };

  void submit(const std::shared_ptr<Job>& job);
  void start(Job& job);
  void startHeldJobs();
  void runNewest();

  std::vector<std::shared_ptr<Job>> jobs_;
  std::vector<Job*> held_;
  QTimer holding_;
  std::mutex mutex_;
  std::vector<Job*> waiting_;
  std::vector<Job*> finished_;
  Worker worker_{*this};
  QThreadPool pool_;
};

/// Holds one request at a time. Starting another, or going away, stops the last and drops its result, so an
/// answer always belongs to the latest question.
class JobSlot {
public:
  using OnFailure = std::function<void(const JobFailure&)>;

  /// A job with a label shows its progress and can be cancelled by the user.
  explicit JobSlot(JobQueue& queue, QString label = {}) : queue_(queue), label_(std::move(label)) {}
  JobSlot(const JobSlot&) = delete;
  JobSlot& operator=(const JobSlot&) = delete;
  ~JobSlot() { abandon(); }

  /// `compute(work)` runs on a worker, so it must own all that it uses. `onResult` gets what it returns.
  template <class Compute, class OnResult>
  void start(Compute compute, OnResult onResult, OnFailure onFailure = {}) {
    const auto result = std::make_shared<std::invoke_result_t<Compute, const Work&>>();
    submit([result, compute = std::move(compute)](const Work& work) { *result = compute(work); },
           [result, onResult = std::move(onResult)] { onResult(std::move(*result)); }, std::move(onFailure));
  }

  void abandon();
  bool isBusy() const;

private:
  void submit(std::function<void(const Work&)> compute, std::function<void()> onSuccess, OnFailure onFailure);

  JobQueue& queue_;
  QString label_;
  std::weak_ptr<JobQueue::Job> job_;
};

}  // namespace loupe
