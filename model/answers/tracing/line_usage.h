#pragma once

#include "model/answers/tracing/line_geometry.h"
#include "model/meaning/families/strided_range.h"

namespace loupe {

/// Which lines of a tensor have found a partner. The others are free.
struct LineUsage {
  const TensorInfo* tensor = nullptr;
  /// The relative error that storing it costs.
  double noise = 0;
  /// Fixed by its first piece.
  std::optional<Lines> lines;
  int64_t takenLines = 0;
  int64_t firstFree = 0;
  /// Empty unless there are taken lines past the first free one.
  std::vector<bool> taken;
  bool isUsedUp = false;

  bool offers(Lines wanted) const { return !isUsedUp && lines.value_or(wanted) == wanted; }
  bool isFree(int64_t line) const { return line >= firstFree && (taken.empty() || !taken[line]); }

  void take(const LineGeometry& geometry, const StridedRange& range) {
    const int64_t size = range.size();
    lines = geometry.lines;
    takenLines += size;
    isUsedUp = takenLines == geometry.count;
    if (isUsedUp || (taken.empty() && range.start == firstFree && range.isRun())) {
      firstFree = takenLines;
      taken = {};
      return;
    }
    taken.resize(geometry.count);
    for (int64_t number = 0; number < size; ++number) taken[range.at(number)] = true;
    while (taken[firstFree]) ++firstFree;
  }
};

/// Bounds the search. Its unit is one comparison of two windows that are in memory.
class SearchBudget {
public:
  struct Spent {};

  SearchBudget(int64_t allowed, std::stop_token stop) : left_(allowed), stop_(std::move(stop)) {}

  const std::stop_token& stop() const { return stop_; }
  /// Throws Spent at the limit, and Cancelled if the job is to stop.
  void spend(int64_t comparisons) {
    if (stop_.stop_requested()) throw Cancelled();
    left_ -= comparisons;
    if (left_ < 0) throw Spent();
  }

private:
  int64_t left_;
  std::stop_token stop_;
};

}  // namespace loupe
