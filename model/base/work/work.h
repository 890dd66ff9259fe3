#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stop_token>

#include "model/base/io/system.h"
#include "model/base/tensor/error.h"

namespace loupe {

/// Runs the task at once on a thread of the program's one pool. The pool grows if none is idle, so tasks may
/// wait for each other. False if the system allows no further thread. The task must not throw.
bool startOnPool(std::function<void()> task);

/// How a long job runs.
struct Work {
  std::stop_token stop;
  int threads = availableCores();
  /// Gets the share done, from 0 to 1, on any of the job's threads.
  std::function<void(double)> progress;

  void throwIfStopped() const {
    if (stop.stop_requested()) throw Cancelled();
  }
  void report(double share) const {
    if (progress) progress(share);
  }
  /// For a step that takes the job from one share to another.
  Work part(double from, double to) const;
  Work withoutProgress() const { return {stop, threads}; }
};

/// Calls `body(worker, item)` for each item below `count`, with `worker` below `work.threads`, and reports
/// progress. The first exception stops the loop and is rethrown.
void parallelFor(int64_t count, const Work& work, const std::function<void(int, int64_t)>& body);

/// Runs `compute(item, work)` for items of the given sizes, in values, and `deliver(item)` for each, in order
/// and on the calling thread. A large item gets all threads; small ones get one each, since sharing them out
/// would cost more.
void runInBatches(std::span<const int64_t> sizes, const Work& work,
                  const std::function<void(size_t, const Work&)>& compute,
                  const std::function<void(size_t)>& deliver);

}  // namespace loupe
