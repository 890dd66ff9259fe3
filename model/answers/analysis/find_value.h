#pragma once

#include <optional>

#include "model/base/work/work.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// Where a value occurs, early in storage order. NaN finds a NaN, and infinity finds one of either sign.
std::optional<Index> findValue(const Tensor& tensor, const Scalar& wanted, const Work& work);

/// Calls `receive` with the index of the first value of each row, along the last axis, that is all zero. The
/// rows come in order. The tensor has two axes or more, and is not empty.
void findZeroRows(const Tensor& tensor, const Work& work, const std::function<void(const Index&)>& receive);

}  // namespace loupe
