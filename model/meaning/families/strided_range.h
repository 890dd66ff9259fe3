#pragma once

#include <cstdint>
#include <vector>

namespace loupe {

/// Positions along an axis, in the order in which nested loops reach them.
struct StridedRange {
  struct Loop {
    int64_t count = 1;
    int64_t step = 1;

    bool operator==(const Loop&) const = default;
  };

  int64_t start = 0;
  std::vector<Loop> loops;  ///< the outermost first

  bool operator==(const StridedRange&) const = default;
  static StridedRange run(int64_t start, int64_t count) { return {start, {{count, 1}}}; }

  bool isRun() const { return loops.empty() || (loops.size() == 1 && loops.front().step == 1); }

  int64_t size() const {
    int64_t size = 1;
    for (const Loop& loop : loops) size *= loop.count;
    return size;
  }

  int64_t at(int64_t number) const {
    int64_t position = start;
    for (size_t i = loops.size(); i-- > 0; number /= loops[i].count)
      position += number % loops[i].count * loops[i].step;
    return position;
  }
};

}  // namespace loupe
