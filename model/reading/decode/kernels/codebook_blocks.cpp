// ggml's blocks whose codes index a table: the IQ types, MXFP4 and NVFP4.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/reading/decode/kernels/codebook_blocks.cpp"
#include <hwy/foreach_target.h>

#include "model/reading/decode/kernels/block_decoder-inl.h"
#include "model/reading/decode/kernels/codebooks.h"
#include "model/reading/decode/small_floats.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {
namespace {

using namespace codebooks;

/// Writes a block of 256 values from 32 octets. `scaleOf` is asked for each group of 16 values.
template <class OctetAt, class ScaleOf>
HWY_INLINE void emitOctets(float* out, const OctetAt& octetAt, const ScaleOf& scaleOf) {
  std::array<uint64_t, 32> octets{};
  for (int k = 0; k < 32; ++k) octets[k] = octetAt(k);
  const auto* codes = reinterpret_cast<const int8_t*>(octets.data());
  for (int group = 0; group < 16; ++group)
    emit<16>(out, scaleOf(group), 0, [&](int i) HWY_ATTR { return signedBytes(codes + (16 * group + i)); });
}

template <class Word>
HWY_INLINE Word wordAt(const uint8_t* words, int index) {
  return loadNumber<Word>(words + index * sizeof(Word));
}

/// The `index`-th of a run of `Bits`-wide fields, lowest first.
template <int Bits>
HWY_INLINE int fieldAt(const uint8_t* fields, int index) {
  return fields[index * Bits / 8] >> (index * Bits % 8) & ((1 << Bits) - 1);
}

void iq2XxsBlock(const uint8_t* block, float* out) {
  const auto signsAndScale = [&](int run) { return wordAt<uint32_t>(block + 2, 2 * run + 1); };
  const auto octetAt = [&](int k) {
    return withSigns(kIq2XxsGrid[block[2 + k / 4 * 8 + k % 4]],
                     evenSigns(signsAndScale(k / 4) >> (k % 4 * 7)));
  };
  emitOctets(out, octetAt,
             [&](int group) { return halfAt(block) * (0.5F + (signsAndScale(group / 2) >> 28)) / 4; });
}

void iq2XsBlock(const uint8_t* block, float* out) {
  const auto octetAt = [&](int k) {
    const auto word = wordAt<uint16_t>(block + 2, k);
    return withSigns(kIq2XsGrid[word & 511], evenSigns(word >> 9));
  };
  emitOctets(out, octetAt,
             [&](int group) { return halfAt(block) * (0.5F + fieldAt<4>(block + 66, group)) / 4; });
}

void iq2SBlock(const uint8_t* block, float* out) {
  const auto octetAt = [&](int k) {
    return withSigns(kIq2SGrid[block[2 + k] + 256 * fieldAt<2>(block + 66, k)], block[34 + k]);
  };
  emitOctets(out, octetAt,
             [&](int group) { return halfAt(block) * (0.5F + fieldAt<4>(block + 74, group)) / 4; });
}

void iq3XxsBlock(const uint8_t* block, float* out) {
  const auto signsAndScale = [&](int run) { return wordAt<uint32_t>(block + 66, run); };
  const auto quartet = [&](int n) -> uint64_t { return kIq3XxsGrid[block[2 + n]]; };
  const auto octetAt = [&](int k) {
    return withSigns(quartet(2 * k) | quartet(2 * k + 1) << 32,
                     evenSigns(signsAndScale(k / 4) >> (k % 4 * 7)));
  };
  emitOctets(out, octetAt,
             [&](int group) { return halfAt(block) * (0.5F + (signsAndScale(group / 2) >> 28)) / 2; });
}

void iq3SBlock(const uint8_t* block, float* out) {
  const auto quartet = [&](int n) -> uint64_t {
    return kIq3SGrid[block[2 + n] + 256 * fieldAt<1>(block + 66, n)];
  };
  const auto octetAt = [&](int k) {
    return withSigns(quartet(2 * k) | quartet(2 * k + 1) << 32, block[74 + k]);
  };
  emitOctets(out, octetAt,
             [&](int group) { return halfAt(block) * (1 + 2 * fieldAt<4>(block + 106, group / 2)); });
}

void iq1SBlock(const uint8_t* block, float* out) {
  const auto highBits = [&](int run) { return wordAt<uint16_t>(block + 34, run); };
  const auto octetAt = [&](int k) {
    const int high = highBits(k / 4);
    return shiftedEighths(kIq1Grid[block[2 + k] + 256 * (high >> (k % 4 * 3) & 7)], high >= 0x8000);
  };
  emitOctets(out, octetAt,
             [&](int group) { return halfAt(block) * (1 + 2 * (highBits(group / 2) >> 12 & 7)) / 8; });
}

void iq1MBlock(const uint8_t* block, float* out) {
  const auto factors = [&](int word) { return wordAt<uint16_t>(block + 48, word); };
  uint16_t scaleBits = 0;  // spread over the top nibbles of the four words
  for (int word = 0; word < 4; ++word) scaleBits |= factors(word) >> 12 << (4 * word);
  const auto octetAt = [&](int k) {
    const int high = fieldAt<4>(block + 32, k);
    return shiftedEighths(kIq1Grid[block[k] + 256 * (high & 7)], high >= 8);
  };
  emitOctets(out, octetAt, [&](int group) {
    return halfToFloat(scaleBits) * (1 + 2 * (factors(group / 4) >> (group % 4 * 3) & 7)) / 8;
  });
}

/// Writes 32 values from 16 bytes: the low nibbles, then the high ones.
HWY_INLINE void emitNibbles(float*& out, float scale, const uint8_t* bytes, const NibbleTable& table) {
#pragma GCC unroll 2
  for (const int shift : {0, 4})
    emit<16>(out, scale, 0, [&](int i) HWY_ATTR { return lookUpNibbles(table, bytes + i, shift); });
}

void iq4NlBlock(const uint8_t* block, float* out) {
  emitNibbles(out, halfAt(block), block + 2, kNonLinear);
}

void iq4XsBlock(const uint8_t* block, float* out) {
  for (int group = 0; group < 8; ++group) {
    const int factor = fieldAt<4>(block + 4, group) + 16 * fieldAt<2>(block + 2, group) - 32;
    emitNibbles(out, halfAt(block) * factor, block + (8 + 16 * group), kNonLinear);
  }
}

void mxfp4Block(const uint8_t* block, float* out) {
  // Unlike F8_E8M0, ggml's scale has no NaN.
  emitNibbles(out, block[0] == 255 ? 0x1p127F : kE8M0Values[block[0]] / 2, block + 1, kDoubledE2M1);
}

void nvfp4Block(const uint8_t* block, float* out) {
  // Each group has the low nibbles of eight bytes, then the high ones.
  std::array<uint64_t, 8> octets{};
  for (int k = 0; k < 8; ++k) octets[k] = wordAt<uint64_t>(block + 4, k / 2) >> (k % 2 * 4);
  const auto* nibbles = reinterpret_cast<const uint8_t*>(octets.data());
  for (int group = 0; group < 4; ++group) {
    const int pattern = block[group] & 127;
    // The pattern of NaN is 0 here, and with the unused sign bit it is the next step after 448.
    const float special = block[group] == 255 ? 480 : 0;
    const float scale = (pattern == 127 ? special : kE4M3Values[pattern]) / 2;
    emit<16>(out, scale, 0,
             [&](int i) HWY_ATTR { return lookUpNibbles(kDoubledE2M1, nibbles + (16 * group + i), 0); });
  }
}

Decoder findDecoder(DType dtype) {
  using enum DType;
  switch (dtype) {
    case IQ1_S: return eachBlock<IQ1_S, iq1SBlock>;
    case IQ1_M: return eachBlock<IQ1_M, iq1MBlock>;
    case IQ2_XXS: return eachBlock<IQ2_XXS, iq2XxsBlock>;
    case IQ2_XS: return eachBlock<IQ2_XS, iq2XsBlock>;
    case IQ2_S: return eachBlock<IQ2_S, iq2SBlock>;
    case IQ3_XXS: return eachBlock<IQ3_XXS, iq3XxsBlock>;
    case IQ3_S: return eachBlock<IQ3_S, iq3SBlock>;
    case IQ4_NL: return eachBlock<IQ4_NL, iq4NlBlock>;
    case IQ4_XS: return eachBlock<IQ4_XS, iq4XsBlock>;
    case MXFP4: return eachBlock<MXFP4, mxfp4Block>;
    case NVFP4: return eachBlock<NVFP4, nvfp4Block>;
    default: return nullptr;
  }
}

}  // namespace
}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace loupe {

HWY_EXPORT(findDecoder);

Decoder codebookBlockDecoder(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(findDecoder)(dtype);
}

}  // namespace loupe
#endif
