#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>

#include "model/base/io/system.h"
#include "model/base/tensor/error.h"

namespace loupe {

/// Runs the task at once on a thread of the program's one pool. The pool grows if none is idle, so tasks may
/// wait for each other. False if the system allows no further thread. The task must not throw.
bool startOnPool(std::function<void()> task);

class Crew;

/// How a long job runs.
struct Work {
  std::stop_token stop;
  int threads = availableCores();
  /// Gets the share done, from 0 to 1, on any of the job's threads.
  std::function<void(double)> progress;
  /// Set where several parts of a job run at once, and must share its threads.
  std::shared_ptr<Crew> crew;

  void throwIfStopped() const {
    if (stop.stop_requested()) throw Cancelled();
  }
  void report(double share) const {
    if (progress) progress(share);
  }
  /// For a step that takes the job from one share to another.
  Work part(double from, double to) const;
  Work withoutProgress() const { return {stop, threads, nullptr, crew}; }
  /// For a step in which each thread takes much memory.
  Work withAtMost(int64_t mostThreads) const;
};

/// Calls `body(worker, item)` for each item below `count`, with `worker` below `work.threads`, and reports
/// progress. The first exception stops the loop and is rethrown.
void parallelFor(int64_t count, const Work& work, const std::function<void(int, int64_t)>& body);

/// Runs `compute(item, work)` for items of the given sizes, in values, and `deliver(item)` for each, in order
/// and on the calling thread. Each thread takes an item of its own, which costs least. One that finds none
/// left joins the loops within the items that are still running.
void runInBatches(std::span<const int64_t> sizes, const Work& work,
                  const std::function<void(size_t, const Work&)>& compute,
                  const std::function<void(size_t)>& deliver);

}  // namespace loupe
