#pragma once

#include <bit>
#include <cstdint>

namespace loupe {

/// IEEE binary16, exactly.
constexpr float halfToFloat(uint16_t half) {
  const uint32_t sign = (half & 0x8000U) << 16;
  const uint32_t magnitude = half & 0x7FFFU;
  if (magnitude < 0x0400) return std::bit_cast<float>(sign | std::bit_cast<uint32_t>(magnitude * 0x1p-24F));
  const uint32_t exponentShift = magnitude >= 0x7C00 ? 255 - 31 : 127 - 15;
  return std::bit_cast<float>(sign | ((magnitude << 13) + (exponentShift << 23)));
}

}  // namespace loupe
