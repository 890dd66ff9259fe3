#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

/// Values as they lie in a file. A kernel that reads them there waits for memory while it works, and not in a
/// copy beforehand.
namespace loupe {

/// At any address.
template <class Real>
struct [[gnu::may_alias]] Unaligned {
  std::array<uint8_t, sizeof(Real)> bytes;

  operator Real() const { return std::bit_cast<Real>(bytes); }
  /// Never to be read through but by a vector load that takes any address.
  const Real* forUnalignedLoad() const { return reinterpret_cast<const Real*>(bytes.data()); }
};

struct BrainFloat {
  uint16_t bits;

  operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

template <class Stored, class Item>
std::span<const Stored> viewedAs(std::span<const Item> items) {
  return {reinterpret_cast<const Stored*>(items.data()), items.size_bytes() / sizeof(Stored)};
}

}  // namespace loupe
