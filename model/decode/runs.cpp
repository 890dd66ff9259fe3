#include "model/decode/runs.h"

#include <algorithm>
#include <cstdlib>

namespace loupe {

Runs::Runs(const Region& region, const Strides& strides) {
  std::vector<Axis> axes;
  int64_t outputStep = 1;
  for (size_t axis = region.size(); axis-- > 0;) {
    const Range& range = region[axis];
    first_ += range.start * strides[axis];
    const Axis next{range.count, range.step * strides[axis], outputStep};
    // Most regions are a single run, and need no list.
    if (next.storedStep == outputStep && run_.count == outputStep) {
      run_.count *= range.count;
    } else if (range.count > 1) {
      axes.push_back(next);
    }
    outputStep *= range.count;
  }
  if (axes.empty()) return;
  if (run_.count > 1) axes.push_back(run_);
  std::ranges::sort(axes, {},
                    [](const Axis& axis) { return std::pair(std::abs(axis.storedStep), axis.outputStep); });

  for (const Axis& axis : axes) {
    Axis* inner = outer_.empty() ? nullptr : &outer_.back();
    if (inner && axis.storedStep == inner->storedStep * inner->count &&
        axis.outputStep == inner->outputStep * inner->count) {
      inner->count *= axis.count;
    } else {
      outer_.push_back(axis);
    }
  }
  std::ranges::reverse(outer_);
  run_ = outer_.back();
  outer_.pop_back();
}

}  // namespace loupe
