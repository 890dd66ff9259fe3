#pragma once

#include "model/decode/tensor.h"

namespace loupe {

/// scale x left x right, in F32. After `stackAxes` axes that they share, `left` is [rows, rank] and maybe
/// axes of size 1, and `right` is [rank] and any further axes.
TensorPtr scaledProduct(TensorPtr left, TensorPtr right, size_t stackAxes, float scale);

}  // namespace loupe
