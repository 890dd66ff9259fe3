// ggml's K blocks: 256 values in groups, each with a small scale that the block's own scale multiplies.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/reading/decode/kernels/k_blocks.cpp"
#include <hwy/foreach_target.h>

#include "model/reading/decode/kernels/block_decoder-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

/// `scale` times each of some signed bytes.
template <int Count>
HWY_INLINE std::array<float, Count> scaledBytes(float scale, const void* bytes) {
  const hn::CappedTag<float, Count> floats;
  const hn::RebindToSigned<decltype(floats)> words;
  std::array<float, Count> products;
  for (size_t i = 0; i < Count; i += hn::Lanes(floats)) {
    const auto factors =
        hn::LoadU(hn::Rebind<int8_t, decltype(floats)>(), static_cast<const int8_t*>(bytes) + i);
    hn::StoreU(hn::Mul(hn::Set(floats, scale), hn::ConvertTo(floats, hn::PromoteTo(words, factors))), floats,
               &products[i]);
  }
  return products;
}

/// Each run of 32 bytes holds 128 two-bit fields: eight groups of 16.
HWY_INLINE Codes bitPairs(const uint8_t* bytes, int group, int i) {
  return fieldOfEach<2>(bytes + (group / 8 * 32 + group % 2 * 16 + i), group / 2 % 4 * 2);
}

void twoBitBlock(const uint8_t* block, float* out) {
  const float scale = halfAt(block + 80);
  const float minimum = halfAt(block + 82);
#pragma GCC unroll 16
  for (int group = 0; group < 16; ++group) {
    emit<16>(out, scale * (block[group] & 15), minimum * (block[group] >> 4),
             [&](int i) HWY_ATTR { return bitPairs(block + 16, group, i); });
  }
}

void threeBitBlock(const uint8_t* block, float* out) {
  const float scale = halfAt(block + 108);
  const uint8_t* factors = block + 96;
#pragma GCC unroll 16
  for (int group = 0; group < 16; ++group) {
    const int low = factors[group % 8] >> (group / 8 * 4) & 15;
    const int high = factors[8 + group % 4] >> (group / 4 * 2) & 3;
    emit<16>(out, scale * (low + 16 * high - 32), 0, [&](int i) HWY_ATTR {
      const Codes thirdBits = fieldOfEach<1>(block + (group % 2 * 16 + i), group / 2);
      return minus(withHighBits<2>(bitPairs(block + 32, group, i), thirdBits), 4);
    });
  }
}

/// The scales of the eight groups, then their minimums. Each has six bits: the first four groups have a byte
/// each, and the last four borrow those bytes' top bits.
HWY_INLINE std::array<uint32_t, 4> sixBitFactors(const uint8_t* bytes) {
  constexpr uint32_t kEachByte = 0x01010101;
  const auto scales = loadNumber<uint32_t>(bytes);
  const auto minimums = loadNumber<uint32_t>(bytes + 4);
  const auto lowNibbles = loadNumber<uint32_t>(bytes + 8);
  const auto last = [&](uint32_t first, int shift) {
    return (lowNibbles >> shift & 0x0F * kEachByte) | (first >> 2 & 0x30 * kEachByte);
  };
  return {scales & 0x3F * kEachByte, last(scales, 0), minimums & 0x3F * kEachByte, last(minimums, 4)};
}

/// Q4_K and Q5_K, which differ only in 32 bytes of fifth bits.
template <int Bits>
void nibbleBlock(const uint8_t* block, float* out) {
  const std::array<uint32_t, 4> factors = sixBitFactors(block + 4);
  const auto scales = scaledBytes<8>(halfAt(block), factors.data());
  const auto minimums = scaledBytes<8>(halfAt(block + 2), &factors[2]);
  const uint8_t* nibbles = block + (Bits == 5 ? 48 : 16);
#pragma GCC unroll 8
  for (int group = 0; group < 8; ++group) {
    emit<32>(out, scales[group], minimums[group], [&](int i) HWY_ATTR {
      const Codes low = fieldOfEach<4>(nibbles + (group / 2 * 32 + i), group % 2 * 4);
      return Bits == 5 ? withHighBits<4>(low, fieldOfEach<1>(block + 16 + i, group)) : low;
    });
  }
}

/// Each half of the block has 64 bytes of low nibbles and 32 of high bit pairs. They are joined as bytes,
/// which takes a quarter of the steps.
void sixBitBlock(const uint8_t* block, float* out) {
  const hn::CappedTag<uint8_t, 32> d;
  alignas(32) std::array<uint8_t, 256> codes;
#pragma GCC unroll 8
  for (int run = 0; run < 8; ++run) {
    for (int i = 0; i < 32; i += static_cast<int>(hn::Lanes(d))) {
      const auto low =
          hn::ShiftRightSame(hn::LoadU(d, block + (run / 4 * 64 + run % 2 * 32 + i)), run / 2 % 2 * 4);
      const auto high = hn::ShiftRightSame(hn::LoadU(d, block + (128 + run / 4 * 32 + i)), run % 4 * 2);
      const auto code = hn::Or(hn::And(low, hn::Set(d, 15)), hn::And(hn::ShiftLeft<4>(high), hn::Set(d, 48)));
      hn::StoreU(hn::Sub(code, hn::Set(d, 32)), d, &codes[32 * run + i]);
    }
  }
  const auto scales = scaledBytes<16>(halfAt(block + 208), block + 192);
#pragma GCC unroll 4
  for (int group = 0; group < 16; ++group)
    emit<16>(out, scales[group], 0, [&](int i) HWY_ATTR { return signedBytes(&codes[16 * group + i]); });
}

void byteBlock(const uint8_t* block, float* out) {
  emit<256>(out, loadNumber<float>(block), 0, [&](int i) HWY_ATTR { return signedBytes(block + 4 + i); });
}

Decoder findDecoder(DType dtype) {
  using enum DType;
  switch (dtype) {
    case Q2_K: return eachBlock<Q2_K, twoBitBlock>;
    case Q3_K: return eachBlock<Q3_K, threeBitBlock>;
    case Q4_K: return eachBlock<Q4_K, nibbleBlock<4>>;
    case Q5_K: return eachBlock<Q5_K, nibbleBlock<5>>;
    case Q6_K: return eachBlock<Q6_K, sixBitBlock>;
    case Q8_K: return eachBlock<Q8_K, byteBlock>;
    default: return nullptr;
  }
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(findDecoder);

Decoder kBlockDecoder(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(findDecoder)(dtype);
}

}  // namespace loupe
#endif
