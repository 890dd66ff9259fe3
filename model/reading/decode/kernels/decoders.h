#pragma once

#include <cstdint>

#include "model/base/tensor/dtype.h"

namespace loupe {

/// Decodes whole blocks, stored in this machine's byte order. A plain dtype has one value a block.
using Decoder = void (*)(const uint8_t* bytes, int64_t blocks, float* out);

/// Each gives the version for the best vector target at hand, or null for a dtype outside its family.
Decoder halfDecoder(DType dtype);
Decoder linearBlockDecoder(DType dtype);
Decoder kBlockDecoder(DType dtype);
Decoder codebookBlockDecoder(DType dtype);

}  // namespace loupe
