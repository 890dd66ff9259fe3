#include "model/session/job_queue.h"

#include <QCoreApplication>
#include <algorithm>
#include <atomic>
#include <utility>

#include "model/tensor/phases.h"

namespace loupe {

struct JobQueue::Job {
  QString label;
  std::function<void(const Work&)> compute;
  std::function<void()> onSuccess;
  JobSlot::OnFailure onFailure;
  std::stop_source stop;
  std::atomic<double> progress = 0;
  std::optional<std::string> error;
  bool awaited = true;
  Stopwatch age;

  void run() {
    try {
      const Work work{.stop = stop.get_token(), .progress = [this](double share) { progress = share; }};
      work.throwIfStopped();
      compute(work);
    } catch (const std::exception& failure) {
      error = messageOf(failure);
    }
  }

  void report() {
    if (!std::exchange(awaited, false)) return;
    if (!error && !stop.stop_requested()) return onSuccess();
    if (!onFailure) return;
    onFailure({QString::fromStdString(error.value_or("")), stop.stop_requested()});
  }
};

JobQueue::JobQueue() {
  // More than there are cores, so that a quick read never waits behind long scans or a slow disk.
  pool_.setMaxThreadCount(8);
  holding_.setSingleShot(true);
  connect(&holding_, &QTimer::timeout, this, &JobQueue::startHeldJobs);
}

JobQueue::~JobQueue() {
  for (const auto& job : jobs_) job->stop.request_stop();
  pool_.waitForDone();
  const std::scoped_lock lock(mutex_);
  finished_.clear();
}

std::optional<JobQueue::Activity> JobQueue::activity() const {
  for (const auto& job : jobs_) {
    if (job->awaited && !job->label.isEmpty())
      return Activity{job->label, job->progress, job->age.milliseconds()};
  }
  return std::nullopt;
}

void JobQueue::cancelAll() {
  for (const auto& job : jobs_) {
    if (!job->label.isEmpty()) job->stop.request_stop();
  }
}

void JobQueue::submit(const std::shared_ptr<Job>& job) {
  jobs_.push_back(job);
  if (job->label.isEmpty()) {
    start(*job);
  } else {
    held_.push_back(job.get());
    holding_.start(0);
  }
  emit activityChanged();
}

void JobQueue::start(Job& job) {
  {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(&job);
  }
  pool_.start(&worker_);
}

void JobQueue::startHeldJobs() {
  constexpr double kHeadStartMilliseconds = 40;
  const auto isAhead = [&](const std::shared_ptr<Job>& job) {
    return job->awaited && job->label.isEmpty() && job->age.milliseconds() < kHeadStartMilliseconds;
  };
  if (held_.front()->age.milliseconds() < kHeadStartMilliseconds && std::ranges::any_of(jobs_, isAhead))
    return holding_.start(1);
  for (Job* job : std::exchange(held_, {})) start(*job);
}

void JobQueue::runNewest() {
  std::unique_lock lock(mutex_);
  Job* job = waiting_.back();
  waiting_.pop_back();
  lock.unlock();
  job->run();
  lock.lock();
  finished_.push_back(job);
  QCoreApplication::postEvent(this, new QEvent(QEvent::User));
}

void JobQueue::customEvent(QEvent* /*event*/) {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(jobs_, finished_.front(), &std::shared_ptr<Job>::get);
  finished_.erase(finished_.begin());
  lock.unlock();
  const std::shared_ptr<Job> job = std::move(*found);
  jobs_.erase(found);
  job->report();
  emit activityChanged();
}

void JobSlot::abandon() {
  if (const auto job = job_.lock()) {
    job->awaited = false;
    job->stop.request_stop();
  }
}

bool JobSlot::isBusy() const {
  const auto job = job_.lock();
  return job && job->awaited;
}

void JobSlot::submit(std::function<void(const Work&)> compute, std::function<void()> onSuccess,
                     OnFailure onFailure) {
  abandon();
  const auto job =
      std::make_shared<JobQueue::Job>(label_, std::move(compute), std::move(onSuccess), std::move(onFailure));
  job_ = job;
  queue_.submit(job);
}

}  // namespace loupe
