#pragma once

#include <functional>
#include <span>

#include "model/answers/analysis/histogram.h"
#include "model/base/tensor/checkpoint.h"

namespace loupe {

struct TensorSurvey {
  const TensorInfo& info;
  Statistics statistics;
  Histogram histogram;
};

/// Hands over the statistics of each tensor that can be decoded, in order and on the calling thread.
/// Returns findings for those whose data turned out to be damaged.
std::vector<Finding> surveyTensors(const Checkpoint& checkpoint, std::span<const TensorId> tensors, int bins,
                                   const Work& work, const std::function<void(const TensorSurvey&)>& receive);

}  // namespace loupe
