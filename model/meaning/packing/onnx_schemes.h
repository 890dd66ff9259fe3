#pragma once

#include "model/meaning/packing/packed_weights.h"

namespace loupe {

/// An ONNX graph says which tensors are codes and scales, so no name has to.
std::vector<PackedWeight> findOnnxWeights(const Checkpoint& stored);

}  // namespace loupe
