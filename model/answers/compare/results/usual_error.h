#pragma once

#include <optional>
#include <span>

#include "model/base/tensor/tensor_info.h"

namespace loupe {

/// The relative RMSE between the same weights stored in these two dtypes. Nothing if they are the same plain
/// dtype, in which case any difference is a real one, or if a dtype's cost is not known.
std::optional<double> usualError(const TensorInfo& a, const TensorInfo& b);
/// What storing a tensor's values as it does normally costs by itself. Nothing if that is not known.
std::optional<double> roundingErrorOf(const TensorInfo& tensor);
/// The same, but where it is not known, that of a 4-bit type is assumed.
double assumedRoundingOf(const TensorInfo& tensor);
/// Values are often widened before they are saved. This is the error of BF16 or F16 if they have just the
/// digits of one of those, and otherwise 0.
double roundingShownBy(std::span<const float> values);

}  // namespace loupe
