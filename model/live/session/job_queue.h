#pragma once

#include <QObject>
#include <QTimer>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "model/base/io/download_context.h"
#include "model/base/work/work.h"

namespace loupe {

struct JobFailure {
  QString message;
  bool cancelled = false;
  /// A cancelled job is worth trying again, unlike one that failed.
  bool isOfNetwork = false;
};

/// Runs jobs on the thread pool, the newest first, and reports back on the thread that owns it. Only jobs
/// with the same label ever wait for each other.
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

  /// A job waits for the user to allow its download.
  struct Question {
    QString label;
    DownloadContext::Need need;
  };

  JobQueue();
  ~JobQueue() override;

  /// Whether no job can go on by itself.
  bool isIdle() const;
  /// A job that a server makes wait, or else the oldest labelled job that someone still waits for.
  std::optional<Activity> activity() const;
  /// Stops the labelled jobs, and those that wait for a server. Their owners are told that they were
  /// cancelled.
  void cancelAll();
  /// The download of the waiting job that needs the most bytes.
  std::optional<Question> question() const;
  /// Lets the jobs that wait go on, or cancels them.
  void answer(bool allows);

signals:
  void activityChanged();
  /// A job has failed whose owner has no place to say so.
  void failed(const QString& message);

protected:
  void customEvent(QEvent* event) override;

private:
  friend class JobSlot;

  void submit(const std::shared_ptr<Job>& job);
  /// A long job has a label. It starts only once the event loop has had a turn, in which quick ones may be
  /// asked for.
  enum class Starting : uint8_t { QuickJobs, AllJobs };
  void startWaitingJobs(Starting starting);
  void finish(Job* job);
  void waitForLeave(Job& job, DownloadContext::Need need);
  void noteWait(Job& job, const DownloadContext::Wait& wait);
  void takeQuestion(Job& job, DownloadContext::Need need);

  std::vector<std::shared_ptr<Job>> jobs_;
  std::map<QString, int> runningByLabel_;
  QTimer holding_;
  std::mutex mutex_;
  std::condition_variable hasFinished_;
  std::condition_variable_any hasAllowed_;
  std::vector<Job*> finished_;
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
  /// Whether its job waits for the user to allow a download.
  bool isAsking() const;

private:
  void submit(std::function<void(const Work&)> compute, std::function<void()> onSuccess, OnFailure onFailure);

  JobQueue& queue_;
  QString label_;
  std::weak_ptr<JobQueue::Job> job_;
};

/// Where a worker leaves results for the UI thread, which collects them at its own pace.
template <class Item>
class Inbox {
public:
  void put(Item item) {
    const std::scoped_lock lock(mutex_);
    items_.push_back(std::move(item));
  }

  std::vector<Item> takeAll() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(items_, {});
  }

private:
  std::mutex mutex_;
  std::vector<Item> items_;
};

}  // namespace loupe
