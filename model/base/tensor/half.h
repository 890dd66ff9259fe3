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

/// To the nearest binary16, and in a tie to the even one.
constexpr uint16_t floatToHalf(float value) {
  const uint32_t sign = (std::bit_cast<uint32_t>(value) >> 16) & 0x8000U;
  const uint32_t magnitude = std::bit_cast<uint32_t>(value) & 0x7FFFFFFFU;
  if (magnitude > 0x7F800000) return sign | 0x7E00U | ((magnitude >> 13) & 0x3FFU);
  if (magnitude >= std::bit_cast<uint32_t>(65520.0F)) return sign | 0x7C00U;
  // Beside 0.5, a float's last place is worth the least half, so the addition does the rounding.
  if (magnitude < std::bit_cast<uint32_t>(0x1p-14F))
    return sign | (std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7FFU);
  return sign | ((magnitude - ((127U - 15) << 23) + 0xFFFU + ((magnitude >> 13) & 1U)) >> 13);
}

/// The same for bfloat16.
constexpr uint16_t floatToBfloat(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if ((bits & 0x7FFFFFFFU) > 0x7F800000) return (bits >> 16) | 0x40U;
  return (bits + 0x7FFFU + ((bits >> 16) & 1U)) >> 16;
}

}  // namespace loupe
