#pragma once

#include "model/answers/analysis/statistics.h"
#include "model/answers/health/examination.h"

namespace loupe {

struct CheckedTensor {
  TensorId id{};
  /// Without its value counts. Nothing if the data turned out to be damaged.
  std::optional<Statistics> statistics;
  std::vector<Finding> findings;
};

/// Reads every value of those tensors that can be decoded. Each result arrives in order, on the calling
/// thread.
void checkValues(const Examination& examined, std::span<const TensorId> tensors, const Work& work,
                 const std::function<void(CheckedTensor)>& receive);

/// Null for a tensor that could not be read.
using StatisticsOf = std::function<const Statistics*(TensorId)>;

/// What shows only when tensors are set side by side, once all have been checked. It reads no data.
std::vector<Finding> checkAcrossTensors(const Examination& examined, const StatisticsOf& statisticsOf);
/// Checks the values of every tensor, each by itself and then against the others.
std::vector<Finding> checkAllValues(const Examination& examined, const Work& work = {});

}  // namespace loupe
