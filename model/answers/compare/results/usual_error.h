#pragma once

#include <optional>

#include "model/base/tensor/tensor_info.h"

namespace loupe {

/// The relative RMSE between the same weights stored in these two dtypes. Nothing if they are the same plain
/// dtype, in which case any difference is a real one, or if a dtype's cost is not known.
std::optional<double> usualError(const TensorInfo& a, const TensorInfo& b);
/// What storing a tensor's values as it does normally costs by itself. Nothing if that is not known.
std::optional<double> roundingErrorOf(const TensorInfo& tensor);

}  // namespace loupe
