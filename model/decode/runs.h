#pragma once

#include <vector>

#include "model/tensor/region.h"

namespace loupe {

/// A walk over a region in the order of its storage, as straight runs. All distances count elements.
class Runs {
public:
  struct Axis {
    int64_t count = 1;
    int64_t storedStep = 1;
    int64_t outputStep = 1;  ///< in the region's own row-major order
  };

  /// The region must not be empty.
  Runs(const Region& region, const Strides& strides);

  /// What every run is like.
  const Axis& run() const { return run_; }
  int64_t first() const { return first_; }
  /// Whether the region is stored as it is read: one run with no gaps.
  bool isContiguous() const { return outer_.empty() && run_.storedStep == 1; }

  /// Calls `visit(stored, output)` with the start of each run.
  template <class Visit>
  void forEach(const Visit& visit) const {
    walk(0, first_, 0, visit);
  }

private:
  template <class Visit>
  void walk(size_t depth, int64_t stored, int64_t output, const Visit& visit) const {
    if (depth == outer_.size()) return visit(stored, output);
    const Axis& axis = outer_[depth];
    for (int64_t i = 0; i < axis.count; ++i) {
      walk(depth + 1, stored + i * axis.storedStep, output + i * axis.outputStep, visit);
    }
  }

  int64_t first_ = 0;
  std::vector<Axis> outer_;
  Axis run_;
};

}  // namespace loupe
