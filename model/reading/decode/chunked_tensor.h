#pragma once

#include "model/base/tensor/tensor_info.h"
#include "model/reading/decode/tensor.h"

namespace loupe {

/// Reads each region from the chunks that it meets. They cover the tensor, and their dtype has no blocks.
TensorPtr chunkedTensor(const TensorInfo& info);

}  // namespace loupe
