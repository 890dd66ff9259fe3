#include "model/work/thread_pool.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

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

}  // namespace

bool startOnPool(std::function<void()> task) {
  static ThreadPool pool;
  return pool.start(std::move(task));
}

}  // namespace loupe
