#pragma once

#include <Eigen/Core>

#include "model/answers/profile/load_profile.h"
#include "model/base/io/page_budget.h"

namespace loupe {

/// Loads tensors on one thread, and times each phase. Its buffers are touched in advance, so that no tensor
/// pays for their first use.
class TensorLoader {
public:
  TensorLoader(const LoadOptions& options, const Work& work);

  PhaseTimes load(const TensorInfo& info);
  /// How often it has read the clock.
  int64_t laps() const { return laps_; }

private:
  void turnTo(const ByteSource& source);
  Bytes bringIn(int64_t offset, int64_t bytes);
  Bytes decode(DType dtype, Bytes blocks);
  void store(Bytes bytes);
  void endPhase(Phase phase);

  const LoadOptions& options_;
  const Work& work_;
  std::vector<uint8_t> readBuffer_;
  Eigen::ArrayXf floats_;
  Eigen::ArrayX<uint8_t> destination_;
  int64_t filled_ = 0;

  const ByteSource* source_ = nullptr;
  Bytes mapped_;
  std::unique_ptr<PageBudget> pages_;
  std::shared_ptr<const File> file_;  ///< if read calls are wanted, and the source is a file

  Stopwatch clock_;
  PhaseTimes times_;
  int64_t laps_ = 0;
};

}  // namespace loupe
