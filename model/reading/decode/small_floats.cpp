#include "model/reading/decode/small_floats.h"

#include <algorithm>
#include <initializer_list>
#include <limits>

#include "model/base/tensor/half.h"

namespace loupe {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

constexpr float powerOfTwo(int exponent) {
  float power = 1;
  for (; exponent > 0; --exponent) power *= 2;
  for (; exponent < 0; ++exponent) power /= 2;
  return power;
}

/// A signed float with subnormals and no infinity.
template <size_t Patterns>
constexpr std::array<float, Patterns> finiteFloats(int mantissaBits, int bias,
                                                   std::initializer_list<int> nans) {
  std::array<float, Patterns> values{};
  constexpr int kSignBit = Patterns / 2;
  for (int pattern = 0; pattern < kSignBit; ++pattern) {
    const int exponent = pattern >> mantissaBits;
    const int mantissa = pattern % (1 << mantissaBits) + (exponent > 0 ? 1 << mantissaBits : 0);
    values[pattern] = mantissa * powerOfTwo(std::max(exponent, 1) - bias - mantissaBits);
    values[pattern + kSignBit] = -values[pattern];
  }
  for (const int pattern : nans) values[pattern] = kNan;
  return values;
}

template <class ValueOf>
constexpr ByteValues tabulate(ValueOf valueOf) {
  ByteValues values{};
  for (int pattern = 0; pattern < 256; ++pattern) values[pattern] = valueOf(pattern);
  return values;
}

}  // namespace

constexpr ByteValues kE4M3Values = finiteFloats<256>(3, 7, {0x7F, 0xFF});
constexpr ByteValues kE5M2Values = tabulate([](int pattern) { return halfToFloat(pattern << 8); });
constexpr ByteValues kE4M3FnuzValues = finiteFloats<256>(3, 8, {0x80});
constexpr ByteValues kE5M2FnuzValues = finiteFloats<256>(2, 16, {0x80});
constexpr ByteValues kE8M0Values =
    tabulate([](int pattern) { return pattern == 255 ? kNan : powerOfTwo(pattern - 127); });
constexpr std::array<float, 16> kE2M1Values = finiteFloats<16>(1, 1, {});

}  // namespace loupe
