#pragma once

#include "model/decode/tensor.h"
#include "model/work/work.h"

namespace loupe {

/// Calls `receive` with the index of the first value of each row, along the last axis, that is all zero. The
/// rows come in order. The tensor has two axes or more, and is not empty.
void findZeroRows(const Tensor& tensor, const Work& work, const std::function<void(const Index&)>& receive);

}  // namespace loupe
