// Turns a decoder of one block into a decoder of many. Included once for each Highway target.
#if defined(LOUPE_BLOCK_DECODER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOUPE_BLOCK_DECODER_INL_H
#undef LOUPE_BLOCK_DECODER_INL_H
#else
#define LOUPE_BLOCK_DECODER_INL_H
#endif

#include "model/decode/kernels/decoders.h"
#include "model/decode/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace loupe::HWY_NAMESPACE {

template <DType Type, void (*DecodeBlock)(const uint8_t* block, float* out)>
void eachBlock(const uint8_t* bytes, int64_t blocks, float* out) {
  for (int64_t block = 0; block < blocks; ++block) {
    DecodeBlock(bytes + block * traitsOf(Type).blockBytes, out + block * traitsOf(Type).blockValues);
  }
}

}  // namespace loupe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
