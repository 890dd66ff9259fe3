#pragma once

#include "model/base/tensor/tensor_info.h"

namespace loupe {

/// False for positions, masks and counters. Their large values would swamp the weights in a sum of squares.
bool holdsLearntValues(const TensorInfo& tensor);

}  // namespace loupe
