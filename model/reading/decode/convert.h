#pragma once

#include <span>

#include "model/base/tensor/dtype.h"
#include "model/base/tensor/scalar.h"

namespace loupe {

/// Only the kernels for 16 bits need any. Older safetensors files put their floats at any offset.
constexpr size_t alignmentToConvert(DType dtype) {
  return traitsOf(dtype).blockBytes == 2 ? 2 : 1;
}

/// Decodes `out.size()` values, a whole number of blocks, from bytes that have that alignment and are in
/// this machine's byte order. A complex value becomes its magnitude in a float or a double.
void convert(DType dtype, const uint8_t* bytes, std::span<float> out);
void convert(DType dtype, const uint8_t* bytes, std::span<double> out);
void convert(DType dtype, const uint8_t* bytes, std::span<Scalar> out);

}  // namespace loupe
