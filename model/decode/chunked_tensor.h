#pragma once

#include "model/decode/tensor.h"
#include "model/tensor/tensor_info.h"

namespace loupe {

/// Reads each region from the chunks that it meets. They cover the tensor, and their dtype has no blocks.
TensorPtr chunkedTensor(const TensorInfo& info);

}  // namespace loupe
