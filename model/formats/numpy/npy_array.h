#pragma once

#include "model/io/byte_source.h"
#include "model/tensor/tensor_info.h"

namespace loupe {

bool isNpy(Bytes file);

/// Describes the array of a .npy file from the bytes at its start. The result has no name or source, and its
/// `sourceOffset` counts from that start. Throws an Error if the header cannot be read.
TensorInfo readNpyHeader(Bytes start);

}  // namespace loupe
