#pragma once

#include <span>

#include "model/base/tensor/dtype.h"
#include "model/base/tensor/scalar.h"

namespace loupe {

/// Decodes `out.size()` values, a whole number of blocks, from bytes that are aligned for the dtype and in
/// this machine's byte order. A complex value becomes its magnitude in a float or a double.
void convert(DType dtype, const uint8_t* bytes, std::span<float> out);
void convert(DType dtype, const uint8_t* bytes, std::span<double> out);
void convert(DType dtype, const uint8_t* bytes, std::span<Scalar> out);

}  // namespace loupe
