// ggml's blocks that have one scale, and codes that are evenly spaced.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/reading/decode/kernels/linear_blocks.cpp"
#include <hwy/foreach_target.h>

#include "model/reading/decode/kernels/block_decoder-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

/// Q4_0 to Q5_1: a scale, a minimum if `HasMinimum`, 32 fifth bits if `Bits` is 5, then 16 pairs of nibbles.
/// Without a minimum, the middle code is zero.
template <int Bits, bool HasMinimum>
void nibbleBlock(const uint8_t* block, float* out) {
  const uint8_t* fifthBits = block + (HasMinimum ? 4 : 2);
  const uint8_t* nibbles = fifthBits + (Bits == 5 ? 4 : 0);
  const float scale = halfAt(block);
  const float offset = HasMinimum ? -halfAt(block + 2) : 0;
#pragma GCC unroll 2
  for (int half = 0; half < 2; ++half) {
    emit<16>(out, scale, offset, [&](int i) HWY_ATTR {
      Codes codes = fieldOfEach<4>(nibbles + i, 4 * half);
      if constexpr (Bits == 5)
        codes = withHighBits<4>(codes, fieldsOfWord<1>(loadNumber<uint32_t>(fifthBits) >> (16 * half + i)));
      return minus(codes, HasMinimum ? 0 : 1 << (Bits - 1));
    });
  }
}

template <int CodesOffset>
void byteBlock(const uint8_t* block, float* out) {
  emit<32>(out, halfAt(block), 0, [&](int i) HWY_ATTR { return signedBytes(block + CodesOffset + i); });
}

void oneBitBlock(const uint8_t* block, float* out) {
  for (int at = 2; at < 18; at += 4) {
    emit<32>(out, halfAt(block), 0, [&](int i) HWY_ATTR {
      return minus(hn::ShiftLeft<1>(fieldsOfWord<1>(loadNumber<uint32_t>(block + at) >> i)), 1);
    });
  }
}

void twoBitBlock(const uint8_t* block, float* out) {
  for (int at = 2; at < 18; at += 4) {
    emit<16>(out, halfAt(block), 0, [&](int i) HWY_ATTR {
      return minus(fieldsOfWord<2>(loadNumber<uint32_t>(block + at) >> (2 * i)), 1);
    });
  }
}

/// A byte is a fraction of 256 whose first base-3 digits are the codes. `powers` of 3 choose the digits.
HWY_INLINE Codes baseThreeDigits(Codes bytes, Codes powers) {
  const Codes fractions = hn::And(hn::Mul(bytes, powers), hn::Set(CodeLanes(), 255));
  return minus(hn::ShiftRight<8>(hn::Add(fractions, hn::ShiftLeft<1>(fractions))), 1);
}

void baseThreeBlock(const uint8_t* block, float* out) {
  static constexpr std::array kPowers{1, 3, 9, 27, 81};
  static constexpr std::array kLastPowers{1, 1, 1, 1, 3, 3, 3, 3, 9, 9, 9, 9, 27, 27, 27, 27};
  const float scale = halfAt(block + 52);
  const auto digitsOf = [&](const uint8_t* bytes, int power) {
    return [=](int i)
               HWY_ATTR { return baseThreeDigits(unsignedBytes(bytes + i), hn::Set(CodeLanes(), power)); };
  };
#pragma GCC unroll 5
  for (const int power : kPowers) emit<32>(out, scale, 0, digitsOf(block, power));
#pragma GCC unroll 5
  for (const int power : kPowers) emit<16>(out, scale, 0, digitsOf(block + 32, power));
  std::array<uint32_t, 4> last{};
  last.fill(loadNumber<uint32_t>(block + 48));
  emit<16>(out, scale, 0, [&](int i) HWY_ATTR {
    return baseThreeDigits(unsignedBytes(reinterpret_cast<const uint8_t*>(last.data()) + i),
                           hn::LoadU(CodeLanes(), &kLastPowers[i]));
  });
}

void ternaryBlock(const uint8_t* block, float* out) {
  const float scale = halfAt(block + 64);
  for (int64_t group = 0; group < 8; ++group) {
    const uint8_t* bytes = block + group / 4 * 32;
    const auto shift = static_cast<int>(group % 4 * 2);
    emit<32>(out, scale, 0, [&](int i) HWY_ATTR { return minus(fieldOfEach<2>(bytes + i, shift), 1); });
  }
}

Decoder findDecoder(DType dtype) {
  using enum DType;
  switch (dtype) {
    case Q4_0: return eachBlock<Q4_0, nibbleBlock<4, false>>;
    case Q4_1: return eachBlock<Q4_1, nibbleBlock<4, true>>;
    case Q5_0: return eachBlock<Q5_0, nibbleBlock<5, false>>;
    case Q5_1: return eachBlock<Q5_1, nibbleBlock<5, true>>;
    case Q8_0: return eachBlock<Q8_0, byteBlock<2>>;
    case Q8_1: return eachBlock<Q8_1, byteBlock<4>>;
    case Q1_0: return eachBlock<Q1_0, oneBitBlock>;
    case Q2_0: return eachBlock<Q2_0, twoBitBlock>;
    case TQ1_0: return eachBlock<TQ1_0, baseThreeBlock>;
    case TQ2_0: return eachBlock<TQ2_0, ternaryBlock>;
    default: return nullptr;
  }
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(findDecoder);

Decoder linearBlockDecoder(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(findDecoder)(dtype);
}

}  // namespace loupe
#endif
