#include "model/live/session/job_queue.h"

#include <QCoreApplication>
#include <algorithm>
#include <atomic>
#include <ranges>

#include "model/base/tensor/error.h"
#include "model/base/tensor/phases.h"
#include "model/reading/remote/settings.h"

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
  bool isStarted = false;
  Stopwatch age;
  bool hasNetworkFailed = false;
  /// What it has asked to download, if anything.
  std::optional<DownloadContext::Need> need;
  std::atomic<bool> mayDownload = false;
  /// Set while a server makes it wait.
  std::optional<DownloadContext::Wait> wait;

  bool isAsking() const { return need && !mayDownload && !stop.stop_requested(); }

  void run(JobQueue& queue) {
    DownloadContext downloads(
        stop.get_token(), [&](DownloadContext::Need wanted) { queue.waitForLeave(*this, wanted); },
        [&](const DownloadContext::Wait& asked) { queue.noteWait(*this, asked); });
    const DownloadContext::Scope scope(&downloads);
    try {
      const Work work{.stop = stop.get_token(), .progress = [this](double share) { progress = share; }};
      work.throwIfStopped();
      compute(work);
    } catch (const std::exception& failure) {
      error = messageOf(failure);
      hasNetworkFailed = dynamic_cast<const NetworkFailure*>(&failure) != nullptr;
    }
  }

  void report(JobQueue& queue) {
    if (!std::exchange(awaited, false)) return;
    if (!error && !stop.stop_requested()) return onSuccess();
    const bool cancelled = stop.stop_requested();
    const JobFailure failure{cancelled ? tr("it was cancelled") : QString::fromStdString(error.value_or("")),
                             cancelled, hasNetworkFailed};
    if (onFailure) return onFailure(failure);
    if (!cancelled) emit queue.failed(failure.message);
  }
};

JobQueue::JobQueue() {
  holding_.setSingleShot(true);
  connect(&holding_, &QTimer::timeout, this, [this] { startWaitingJobs(Starting::AllJobs); });
}

JobQueue::~JobQueue() {
  for (const auto& job : jobs_) job->stop.request_stop();
  std::unique_lock lock(mutex_);
  hasFinished_.wait(
      lock, [this] { return std::ssize(finished_) == std::ranges::count(jobs_, true, &Job::isStarted); });
}

bool JobQueue::isIdle() const {
  return std::ranges::all_of(jobs_, &Job::isAsking);
}

std::optional<JobQueue::Activity> JobQueue::activity() const {
  for (const auto& job : jobs_) {
    const std::optional<DownloadContext::Wait>& wait = job->wait;
    if (!job->awaited || !wait) continue;
    const double waited = 1 - static_cast<double>(wait->secondsLeft) / static_cast<double>(wait->seconds);
    return Activity{QString::fromStdString(wait->text()), waited, job->age.milliseconds()};
  }
  for (const auto& job : jobs_)
    if (job->awaited && !job->label.isEmpty() && !job->isAsking())
      return Activity{job->label, job->progress, job->age.milliseconds()};
  return std::nullopt;
}

void JobQueue::cancelAll() {
  for (const auto& job : jobs_)
    if (!job->label.isEmpty() || job->wait) job->stop.request_stop();
}

std::optional<JobQueue::Question> JobQueue::question() const {
  std::optional<Question> largest;
  for (const auto& job : jobs_)
    if (const auto need = job->need;
        need && job->isAsking() && (!largest || need->bytes > largest->need.bytes))
      largest = {job->label, *need};
  return largest;
}

void JobQueue::answer(bool allows) {
  for (const auto& job : jobs_) {
    if (!job->isAsking()) continue;
    if (!allows) job->stop.request_stop();
    const std::scoped_lock lock(mutex_);
    job->mayDownload = allows;
  }
  hasAllowed_.notify_all();
  emit activityChanged();
}

void JobQueue::waitForLeave(Job& job, DownloadContext::Need need) {
  // The job's end is posted after this message, so the job still exists when the message arrives.
  QMetaObject::invokeMethod(this, [this, &job, need] { takeQuestion(job, need); }, Qt::QueuedConnection);
  std::unique_lock lock(mutex_);
  if (!hasAllowed_.wait(lock, job.stop.get_token(), [&] { return job.mayDownload.load(); }))
    throw Cancelled();
}

void JobQueue::noteWait(Job& job, const DownloadContext::Wait& wait) {
  const auto note = [this, &job, wait] {
    job.wait = wait.secondsLeft > 0 ? std::optional(wait) : std::nullopt;
    emit activityChanged();
  };
  QMetaObject::invokeMethod(this, note, Qt::QueuedConnection);
}

void JobQueue::takeQuestion(Job& job, DownloadContext::Need need) {
  job.need = need;
  // A picture starts again with each change of size, while the tensor that was allowed is still on its way.
  const auto covers = [&](const auto& other) {
    return other->awaited && other->mayDownload && other->need && other->need->bytes >= need.bytes;
  };
  if (need.isKnown && need.bytes <= kFreeDownloadBytes && std::ranges::any_of(jobs_, covers)) {
    const std::scoped_lock lock(mutex_);
    job.mayDownload = true;
    hasAllowed_.notify_all();
  }
  emit activityChanged();
}

void JobQueue::submit(const std::shared_ptr<Job>& job) {
  jobs_.push_back(job);
  startWaitingJobs(Starting::QuickJobs);
  emit activityChanged();
}

void JobQueue::startWaitingJobs(Starting starting) {
  // So that scans never hold up other work.
  constexpr int kMostOfOneLabel = 8;
  // A long job waits for quick ones, so that a preview comes first.
  constexpr double kHeadStartMilliseconds = 40;
  const auto isYoung = [&](const Job& job) { return job.age.milliseconds() < kHeadStartMilliseconds; };
  const bool anyIsAhead = std::ranges::any_of(
      jobs_, [&](const auto& job) { return job->awaited && job->label.isEmpty() && isYoung(*job); });
  for (const auto& job : jobs_ | std::views::reverse) {
    const bool isStopped = job->stop.stop_requested();
    if (job->isStarted || (!isStopped && runningByLabel_[job->label] >= kMostOfOneLabel)) continue;
    const bool isLong = !job->label.isEmpty();
    const bool yieldsToQuickJob = anyIsAhead && isYoung(*job);
    if (isLong && (starting == Starting::QuickJobs || yieldsToQuickJob)) {
      holding_.start(starting == Starting::QuickJobs ? 0 : 1);
      continue;
    }
    job->isStarted = true;
    ++runningByLabel_[job->label];
    if (!isStopped && startOnPool([this, job = job.get()] {
          job->run(*this);
          finish(job);
        }))
      continue;
    job->error = "the system allows no further thread";
    finish(job.get());
  }
}

void JobQueue::finish(Job* job) {
  const std::scoped_lock lock(mutex_);
  finished_.push_back(job);
  QCoreApplication::postEvent(this, new QEvent(QEvent::User));
  hasFinished_.notify_one();
}

void JobQueue::customEvent(QEvent* /*event*/) {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(jobs_, finished_.front(), &std::shared_ptr<Job>::get);
  finished_.erase(finished_.begin());
  lock.unlock();
  const std::shared_ptr<Job> job = std::move(*found);
  jobs_.erase(found);
  --runningByLabel_[job->label];
  startWaitingJobs(Starting::QuickJobs);
  job->report(*this);
  // What a quick job brought is painted before long ones take the cores.
  if (job->label.isEmpty() && holding_.isActive()) holding_.start(2);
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

bool JobSlot::isAsking() const {
  const auto job = job_.lock();
  return job && job->isAsking();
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
