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
  bool bigEndian_;
  const ByteSource* unopenedSource_;
  std::shared_ptr<const File> file_;
  std::vector<uint8_t> copy_;
  std::vector<uint8_t> strip_;
  const uint8_t* lastRun_ = bytes_.data();
};

}  // namespace loupe
