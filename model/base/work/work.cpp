#include "model/base/work/work.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "model/base/io/download_context.h"

namespace loupe {
namespace {

class ThreadPool {
public:
  bool start(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    try {
      if (idle_ == tasks_.size()) {
        threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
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

constexpr int64_t kLargeItemValues = 1 << 23;
constexpr size_t kBatchItems = 64;

/// One large item, or a run of small ones.
size_t batchLength(std::span<const int64_t> waiting) {
  const auto candidates = waiting.first(std::min(waiting.size(), kBatchItems));
  const auto large = std::ranges::find_if(candidates, [](int64_t size) { return size >= kLargeItemValues; });
  return std::max<size_t>(large - candidates.begin(), 1);
}

}  // namespace

bool startOnPool(std::function<void()> task) {
  static ThreadPool pool;
  return pool.start(std::move(task));
}

Work Work::part(double from, double to) const {
  if (!progress) return *this;
  return {stop, threads, [whole = progress, from, to](double share) { whole(from + share * (to - from)); }};
}

void parallelFor(int64_t count, const Work& work, const std::function<void(int, int64_t)>& body) {
  std::atomic<int64_t> next = 0;
  std::atomic<int64_t> done = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto drain = [&](int worker) {
    try {
      for (int64_t item = next++; item < count && !failed.test(); item = next++) {
        work.throwIfStopped();
        body(worker, item);
        work.report(static_cast<double>(++done) / static_cast<double>(count));
      }
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  const auto door = std::make_shared<Door>();
  for (int worker = 1; worker < std::min<int64_t>(work.threads, count); ++worker) {
    const auto help = [door, worker, &drain, downloads = DownloadContext::current()] {
      const DownloadContext::Scope scope(downloads);
      door->enterUnlessShut([&] { drain(worker); });
    };
    if (!startOnPool(help)) break;
  }
  drain(0);
  door->shut();
  if (failure) std::rethrow_exception(failure);
}

void runInBatches(std::span<const int64_t> sizes, const Work& work,
                  const std::function<void(size_t, const Work&)>& compute,
                  const std::function<void(size_t)>& deliver) {
  std::vector<double> before{0};
  for (const int64_t size : sizes) before.push_back(before.back() + size + 1);
  for (size_t done = 0; done < sizes.size();) {
    const size_t end = done + batchLength(sizes.subspan(done));
    const Work batch = work.part(before[done] / before.back(), before[end] / before.back());
    const Work each = end - done == 1 ? batch : Work{work.stop, 1};
    parallelFor(end - done, batch, [&](int /*worker*/, int64_t item) { compute(done + item, each); });
    for (; done < end; ++done) deliver(done);
  }
}

}  // namespace loupe
