#include "model/base/work/work.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "model/base/io/download_context.h"
#include "model/base/io/system.h"

namespace loupe {

/// Counts the threads that have run out of items, which any loop that shares the crew may then hire.
class Crew {
public:
  explicit Crew(int threads) : spare_(threads - 1) {}

  bool hire() {
    int spare = spare_;
    while (spare > 0 && !spare_.compare_exchange_weak(spare, spare - 1)) continue;
    return spare > 0;
  }
  void dismiss() { ++spare_; }

private:
  std::atomic<int> spare_;
};

namespace {

class ThreadPool {
public:
  bool start(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    try {
      if (idle_ == tasks_.size()) {
        threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
        moveToAnotherCore(threads_.back());
        ++idle_;
      }
    } catch (const std::system_error&) {
      return false;
    }
    tasks_.push_back(std::move(task));
    hasTasks_.notify_one();
    return true;
  }

private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (hasTasks_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
      std::function<void()> task = std::move(tasks_.back());
      tasks_.pop_back();
      --idle_;
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
      ++idle_;
    }
  }

  std::mutex mutex_;
  std::condition_variable_any hasTasks_;
  std::vector<std::function<void()>> tasks_;  ///< never more than there are idle threads
  size_t idle_ = 0;
  std::vector<std::jthread> threads_;
};

/// A helper that wakes after its loop has ended finds the door shut, so nobody waits for it. A
/// std::shared_mutex would do, but MinGW's can fail to lock when two threads are the first to use it.
class Door {
public:
  /// `visit` must not throw.
  template <class Visit>
  void enterUnlessShut(const Visit& visit) {
    std::unique_lock lock(mutex_);
    if (isShut_) return;
    ++inside_;
    lock.unlock();
    visit();
    lock.lock();
    if (--inside_ == 0) isEmpty_.notify_one();
  }

  /// Returns once all have left.
  void shut() {
    std::unique_lock lock(mutex_);
    isShut_ = true;
    isEmpty_.wait(lock, [this] { return inside_ == 0; });
  }

private:
  std::mutex mutex_;
  std::condition_variable isEmpty_;
  int inside_ = 0;
  bool isShut_ = false;
};

class Loop {
public:
  Loop(int64_t count, const Work& work, const std::function<void(int, int64_t)>& body)
      : count_(count), work_(work), body_(body) {}

  /// Worker 0 is the thread that made the loop. It hires the others as they become spare.
  void takeItems(int worker) {
    try {
      for (int64_t item = next_++; item < count_ && !hasFailed_.test(); item = next_++) {
        work_.throwIfStopped();
        if (worker == 0) hireHelpers(count_ - item - 1);
        body_(worker, item);
        work_.report(static_cast<double>(++done_) / static_cast<double>(count_));
      }
    } catch (...) {
      if (!hasFailed_.test_and_set()) failure_ = std::current_exception();
    }
  }

  /// Waits for the helpers, and throws what any item threw.
  void finish() {
    door_->shut();
    if (failure_) std::rethrow_exception(failure_);
  }

private:
  void hireHelpers(int64_t itemsLeft) {
    for (; workers_ < work_.threads && workers_ <= itemsLeft && crew_->hire(); ++workers_) {
      const auto help = [this, worker = workers_, door = door_, crew = crew_,
                         downloads = DownloadContext::current()] {
        const DownloadContext::Scope scope(downloads);
        door->enterUnlessShut([&] { takeItems(worker); });
        crew->dismiss();
      };
      if (!startOnPool(help)) return;
    }
  }

  int64_t count_;
  const Work& work_;
  const std::function<void(int, int64_t)>& body_;
  std::shared_ptr<Crew> crew_ = work_.crew ? work_.crew : std::make_shared<Crew>(work_.threads);
  std::shared_ptr<Door> door_ = std::make_shared<Door>();
  int workers_ = 1;
  std::atomic<int64_t> next_ = 0;
  std::atomic<int64_t> done_ = 0;
  std::atomic_flag hasFailed_;
  std::exception_ptr failure_;
};

/// Enough that the threads seldom wait for each other, and few enough that results keep coming.
size_t batchLength(std::span<const int64_t> waiting, int threads) {
  constexpr int64_t kValuesPerThread = 1 << 26;
  constexpr size_t kItemsPerThread = 32;
  // A deflated tensor is expanded whole while it is read, so not too much may be read at once.
  constexpr int64_t kMostValues = 1 << 28;
  const int64_t mostValues = std::min(kValuesPerThread * threads, kMostValues);
  size_t length = 1;
  int64_t values = waiting.front();
  for (; length < std::min(waiting.size(), kItemsPerThread * threads); ++length) {
    values += waiting[length];
    if (values > mostValues) break;
  }
  return length;
}

/// Adds up the progress of items that run at the same time.
class JointProgress {
public:
  JointProgress(std::span<const int64_t> sizes, const Work& work)
      : sizes_(sizes), work_(work), reported_(work.progress ? sizes.size() : 0) {
    for (size_t item = 0; item < sizes.size(); ++item) whole_ += weightOf(item);
  }

  std::function<void(double)> of(size_t item) {
    if (!work_.progress) return nullptr;
    return [this, item](double share) { report(item, share); };
  }

private:
  double weightOf(size_t item) const { return static_cast<double>(sizes_[item]) + 1; }

  void report(size_t item, double share) {
    // In whole ticks, since several threads add to the sum.
    constexpr double kTicks = 0x1p52;
    const auto ticks = static_cast<int64_t>(std::ceil(share * weightOf(item) / whole_ * kTicks));
    const int64_t done = done_ += ticks - reported_[item].exchange(ticks);
    work_.report(std::min(static_cast<double>(done) / kTicks, 1.0));
  }

  std::span<const int64_t> sizes_;
  const Work& work_;
  double whole_ = 0;
  std::vector<std::atomic<int64_t>> reported_;
  std::atomic<int64_t> done_ = 0;
};

}  // namespace

bool startOnPool(std::function<void()> task) {
  static ThreadPool pool;
  return pool.start(std::move(task));
}

Work Work::part(double from, double to) const {
  if (!progress) return *this;
  return {stop, threads, [whole = progress, from, to](double share) { whole(from + share * (to - from)); },
          crew};
}

Work Work::withAtMost(int64_t mostThreads) const {
  return {stop, static_cast<int>(std::clamp<int64_t>(mostThreads, 1, threads)), progress, crew};
}

void parallelFor(int64_t count, const Work& work, const std::function<void(int, int64_t)>& body) {
  Loop loop(count, work, body);
  loop.takeItems(0);
  loop.finish();
}

void runInBatches(std::span<const int64_t> sizes, const Work& work,
                  const std::function<void(size_t, const Work&)>& compute,
                  const std::function<void(size_t)>& deliver) {
  JointProgress progress(sizes, work);
  for (size_t done = 0; done < sizes.size();) {
    const size_t end = done + batchLength(sizes.subspan(done), work.threads);
    const Work batch{work.stop, work.threads, nullptr, std::make_shared<Crew>(work.threads)};
    const std::function<void(int, int64_t)> computeItem = [&](int /*worker*/, int64_t offset) {
      Work part = batch;
      part.progress = progress.of(done + offset);
      compute(done + offset, part);
      part.report(1);
    };
    Loop loop(end - done, batch, computeItem);
    loop.takeItems(0);
    // The items that are still running can use this thread's core while it waits for them.
    batch.crew->dismiss();
    loop.finish();
    for (; done < end; ++done) deliver(done);
  }
}

}  // namespace loupe
