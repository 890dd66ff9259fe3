// ggml's K blocks: 256 values in groups, each with a small scale that the block's own scale multiplies.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/decode/kernels/k_blocks.cpp"
#include <hwy/foreach_target.h>

#include "model/decode/kernels/block_decoder-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

/// Each run of 32 bytes holds 128 two-bit fields: eight groups of 16.
HWY_INLINE Codes bitPairs(const uint8_t* bytes, int group, int i) {
  return fieldOfEach<2>(bytes + (group / 8 * 32 + group % 2 * 16 + i), group / 2 % 4 * 2);
}

void twoBitBlock(const uint8_t* block, float* out) {
  const float scale = halfAt(block + 80);
  const float minimum = halfAt(block + 82);
  for (int group = 0; group < 16; ++group) {
    emit<16>(out, scale * (block[group] & 15), minimum * (block[group] >> 4),
             [&](int i) HWY_ATTR { return bitPairs(block + 16, group, i); });
  }
}

void threeBitBlock(const uint8_t* block, float* out) {
  const float scale = halfAt(block + 108);
  const uint8_t* factors = block + 96;
  for (int group = 0; group < 16; ++group) {
    const int low = factors[group % 8] >> (group / 8 * 4) & 15;
    const int high = factors[8 + group % 4] >> (group / 4 * 2) & 3;
    emit<16>(out, scale * (low + 16 * high - 32), 0, [&](int i) HWY_ATTR {
      const Codes thirdBits = fieldOfEach<1>(block + (group % 2 * 16 + i), group / 2);
      return minus(withHighBits<2>(bitPairs(block + 32, group, i), thirdBits), 4);
    });
  }
}

/// Q4_K and Q5_K, which differ only in 32 bytes of fifth bits.
template <int Bits>
void nibbleBlock(const uint8_t* block, float* out) {
  const float scale = halfAt(block);
  const float minimum = halfAt(block + 2);
  const uint8_t* nibbles = block + (Bits == 5 ? 48 : 16);
  for (int group = 0; group < 8; ++group) {
    // Six bits each for the scale (0) and the minimum (1). The last four groups borrow the others' top bits.
    const auto factor = [&](int which) {
      const int own = block[4 + 4 * which + group % 4];
      return group < 4 ? own & 63 : (block[8 + group] >> (4 * which) & 15) + 16 * (own >> 6);
    };
    emit<32>(out, scale * factor(0), minimum * factor(1), [&](int i) HWY_ATTR {
      const Codes low = fieldOfEach<4>(nibbles + (group / 2 * 32 + i), group % 2 * 4);
      return Bits == 5 ? withHighBits<4>(low, fieldOfEach<1>(block + 16 + i, group)) : low;
    });
  }
}

void sixBitBlock(const uint8_t* block, float* out) {
  const float scale = halfAt(block + 208);
  for (int group = 0; group < 16; ++group) {
    emit<16>(out, scale * static_cast<int8_t>(block[192 + group]), 0, [&](int i) HWY_ATTR {
      const Codes low = fieldOfEach<4>(block + (group / 8 * 64 + group % 4 * 16 + i), group / 4 % 2 * 4);
      return minus(withHighBits<4>(low, bitPairs(block + 128, group, i)), 32);
    });
  }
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
