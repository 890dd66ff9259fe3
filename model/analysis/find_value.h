#pragma once

#include <optional>

#include "model/decode/tensor.h"
#include "model/work/work.h"

namespace loupe {

/// Where a value occurs, early in storage order. NaN finds a NaN, and infinity finds one of either sign.
std::optional<Index> findValue(const Tensor& tensor, const Scalar& wanted, const Work& work);

}  // namespace loupe
