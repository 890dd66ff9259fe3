#pragma once

#include <vector>

#include "model/decode/runs.h"
#include "model/io/page_budget.h"
#include "model/tensor/dtype.h"

namespace loupe {

/// Makes stored blocks ready to decode: contiguous, aligned and in this machine's byte order. It copies only
/// where they are not so already. What it returns lasts until the next call.
class Gatherer {
public:
  /// `origin` is the position of block 0 in the buffer.
  Gatherer(std::shared_ptr<const Buffer> buffer, int64_t origin, DType dtype, bool bigEndian);

  Bytes contiguous(int64_t firstBlock, int64_t blocks);
  /// The runs count blocks, and hold `blocks` in all.
  Bytes scattered(const Runs& runs, int64_t blocks);

private:
  const uint8_t* at(int64_t block) const { return bytes_.data() + (origin_ + block * traits_.blockBytes); }
  void copyRun(const uint8_t* from, uint8_t* to, const Runs::Axis& run);
  Bytes inMachineOrder();

  Bytes bytes_;
  PageBudget pages_;
  int64_t origin_;
  const DTypeTraits& traits_;
  bool bigEndian_;
  std::vector<uint8_t> copy_;
};

}  // namespace loupe
