#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>

#include "model/io/system.h"
#include "model/tensor/error.h"

namespace loupe {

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

}  // namespace loupe
