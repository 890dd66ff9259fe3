#include "model/work/work.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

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
  {
    std::vector<std::jthread> helpers;
    for (int worker = 1; worker < std::min<int64_t>(work.threads, count); ++worker) {
      helpers.emplace_back(drain, worker);
    }
    drain(0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace loupe
