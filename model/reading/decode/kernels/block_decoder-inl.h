// Turns a decoder of one block into a decoder of many. Included once for each Highway target.
#if defined(LOUPE_BLOCK_DECODER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOUPE_BLOCK_DECODER_INL_H
#undef LOUPE_BLOCK_DECODER_INL_H
#else
#define LOUPE_BLOCK_DECODER_INL_H
#endif

#include "model/base/io/system.h"
#include "model/reading/decode/kernels/decoders.h"
#include "model/reading/decode/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {

template <DType Type, void (*DecodeBlock)(const uint8_t* block, float* out)>
HWY_FLATTEN void eachBlock(const uint8_t* bytes, int64_t blocks, float* out) {
  constexpr DTypeTraits kTraits = traitsOf(Type);
  for (; blocks > 0; --blocks, bytes += kTraits.blockBytes, out += kTraits.blockValues) {
    fetchAhead<kTraits.blockBytes>(bytes);
    DecodeBlock(bytes, out);
  }
}

}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
