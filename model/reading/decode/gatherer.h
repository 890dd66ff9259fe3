#pragma once

#include <vector>

#include "model/base/io/page_budget.h"
#include "model/base/tensor/dtype.h"
#include "model/base/tensor/region.h"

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
    for (int64_t i = 0; i < axis.count; ++i)
      walk(depth + 1, stored + i * axis.storedStep, output + i * axis.outputStep, visit);
  }

  int64_t first_ = 0;
  std::vector<Axis> outer_;
  Axis run_;
};

/// Makes stored blocks ready to decode: contiguous, aligned and in this machine's byte order. It copies only
/// where they are not so already. What it returns lasts until the next call.
class Gatherer {
public:
  /// `origin` is the offset of block 0 in the view's source. Given that source, runs that lie far apart are
  /// read from its file.
  Gatherer(const ByteView& view, int64_t origin, DType dtype, bool bigEndian,
           const ByteSource* source = nullptr);

  Bytes contiguous(int64_t firstBlock, int64_t blocks);
  /// The runs count blocks, and hold `blocks` in all.
  Bytes scattered(const Runs& runs, int64_t blocks);

private:
  const uint8_t* at(int64_t block) const {
    return bytes_.data() + (origin_ - offset_ + block * traits_.blockBytes);
  }
  void transpose(const Runs& runs);
  /// Leaves no gaps in `to`.
  void copyRun(const uint8_t* from, const Runs::Axis& run, uint8_t* to);
  bool readFromFile(const uint8_t* from, std::span<uint8_t> to);
  Bytes inMachineOrder();

  Bytes bytes_;
  int64_t offset_;
  PageBudget pages_;
  int64_t origin_;
  const DTypeTraits& traits_;
  size_t alignment_;
  bool bigEndian_;
  const ByteSource* unopenedSource_;
  std::shared_ptr<const File> file_;
  std::vector<uint8_t> copy_;
  std::vector<uint8_t> strip_;
  const uint8_t* lastRun_ = bytes_.data();
};

}  // namespace loupe
