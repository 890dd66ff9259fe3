#pragma once

#include <array>
#include <bit>
#include <cstdint>

/// The tables of ggml's IQ and FP4 types. An octet is eight signed codes in one word, lowest first.
namespace loupe::codebooks {

#include "model/reading/decode/kernels/iq_codebooks.inc"

using NibbleTable = std::array<int8_t, 16>;

inline constexpr NibbleTable kNonLinear{-127, -104, -83, -65, -49, -35, -22, -10,
                                        1,    13,   25,  38,  53,  69,  89,  113};
/// Doubled to make them whole. ggml reads the code of -0 as +0.
inline constexpr NibbleTable kDoubledE2M1{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

inline constexpr uint64_t kOnes = 0x0101010101010101;

/// Negates the codes whose bit is set in `signs`. They are all positive, so no carry crosses a byte.
constexpr uint64_t withSigns(uint64_t octet, uint8_t signs) {
  const uint64_t ownBit = signs * kOnes & 0x8040201008040201;
  const uint64_t flags = (ownBit + 0x7F * kOnes) >> 7 & kOnes;
  return (octet ^ (flags * 0xFF)) + flags;
}

/// Seven sign bits are stored; the eighth makes the number of negative codes even.
constexpr uint8_t evenSigns(uint32_t bits) {
  return (bits & 127) | (std::popcount(bits & 127) & 1) << 7;
}

/// Turns codes of -1, 0 and 1 into eighths, moved one eighth down or up.
constexpr uint64_t shiftedEighths(uint64_t octet, bool down) {
  const uint64_t eighthsFromMinusOne = (((octet & 3 * kOnes) + kOnes) & 3 * kOnes) * 8;
  // Adding 128 keeps each byte from borrowing from the next.
  return (eighthsFromMinusOne + (128 - (down ? 9 : 7)) * kOnes) ^ (128 * kOnes);
}

}  // namespace loupe::codebooks
