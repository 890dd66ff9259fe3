#include "model/work/work.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <shared_mutex>

#include "model/work/thread_pool.h"

namespace loupe {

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
  // A helper that wakes after the loop has ended finds the door shut, so nobody waits for it.
  struct Door {
    std::shared_mutex inside;
    bool isShut = false;
  };
  const auto door = std::make_shared<Door>();
  for (int worker = 1; worker < std::min<int64_t>(work.threads, count); ++worker) {
    const auto help = [door, worker, &drain] {
      const std::shared_lock lock(door->inside);
      if (!door->isShut) drain(worker);
    };
    if (!startOnPool(help)) break;
  }
  drain(0);
  const std::scoped_lock lock(door->inside);
  door->isShut = true;
  if (failure) std::rethrow_exception(failure);
}

}  // namespace loupe
