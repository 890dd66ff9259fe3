#pragma once

#include <span>
#include <vector>

#include "model/answers/analysis/statistics.h"

namespace loupe {

/// Exact percentiles of the finite values, interpolated between neighbours as NumPy does by default.
/// Empty if no value is finite.
std::vector<double> computePercentiles(const Tensor& tensor, const Statistics& statistics,
                                       std::span<const double> percents, const Work& work);

}  // namespace loupe
