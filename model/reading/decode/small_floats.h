#pragma once

#include <array>

namespace loupe {

/// The value of each bit pattern of the floats of 8 bits or fewer.
using ByteValues = std::array<float, 256>;

extern const ByteValues kE4M3Values;
extern const ByteValues kE5M2Values;
extern const ByteValues kE4M3FnuzValues;
extern const ByteValues kE5M2FnuzValues;
extern const ByteValues kE8M0Values;
extern const std::array<float, 16> kE2M1Values;

}  // namespace loupe
