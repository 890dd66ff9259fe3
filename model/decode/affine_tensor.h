#pragma once

#include "model/decode/tensor.h"

namespace loupe {

/// (codes - zero points) x scales, rounded to floats. All three have one shape.
TensorPtr makeAffineTensor(TensorPtr codes, TensorPtr scales, TensorPtr zeroPoints);

}  // namespace loupe
