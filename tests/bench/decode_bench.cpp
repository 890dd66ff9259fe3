// Prints, for each block type, its name and the billions of values a second that we and ggml decode.
// Usage: decode_bench LIBGGML_BASE_SO [avx2]
#include <dlfcn.h>
#include <hwy/targets.h>

#include <algorithm>
#include <iostream>
#include <random>
#include <vector>

#include "model/base/tensor/phases.h"
#include "model/reading/decode/convert.h"

namespace loupe {
namespace {

/// The input and the output stay in the cache, so that memory does not hide the decoders' speed.
constexpr int64_t kValues = 1 << 18;
constexpr int64_t kTileValues = 1 << 12;
constexpr int kRounds = 101;

class Ggml {
public:
  using ToFloat = void (*)(const void* blocks, float* out, int64_t values);

  explicit Ggml(void* library) : library_(library) {}

  /// Null if ggml cannot decode the type.
  ToFloat decoderOf(int type) const {
    if (type == kNotInGgml || type >= typeCount()) return nullptr;
    return find<const TypeTraits*(int)>("ggml_get_type_traits")(type)->toFloat;
  }

  std::vector<uint8_t> quantised(const DTypeTraits& traits, const std::vector<float>& values) const {
    std::vector<uint8_t> blocks(traits.bytesFor(kValues));
    const std::vector<float> importance(kTileValues, 1);
    find<size_t(int, const float*, void*, int64_t, int64_t, int64_t, const float*)>("ggml_quantize_chunk")(
        traits.ggmlId, values.data(), blocks.data(), 0, kValues / kTileValues, kTileValues,
        importance.data());
    return blocks;
  }

private:
  /// The start of ggml_type_traits.
  struct TypeTraits {
    const char* name;
    int64_t blockValues;
    int64_t interleave;
    size_t blockBytes;
    bool isQuantised;
    ToFloat toFloat;
  };

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(::dlsym(library_, name));
  }

  /// ggml has no call for this, and aborts on a type past its last. Q1_0 is the last of the pinned version.
  static int typeCount() { return traitsOf(DType::Q1_0).ggmlId + 1; }

  void* library_;
};

double medianOf(std::vector<double> numbers) {
  std::ranges::sort(numbers);
  return numbers[numbers.size() / 2];
}

void race(const DTypeTraits& traits, const std::vector<uint8_t>& blocks, Ggml::ToFloat peer) {
  alignas(64) std::array<float, kTileValues> tile{};
  const auto rateOf = [&](const auto& decode) {
    const Stopwatch clock;
    for (int64_t done = 0; done < kValues; done += kTileValues) decode(&blocks[traits.bytesFor(done)]);
    return kValues / clock.milliseconds() / 1e6;
  };
  std::vector<double> ours;
  std::vector<double> theirs;
  for (int round = 0; round < kRounds; ++round) {
    ours.push_back(rateOf([&](const uint8_t* bytes) { convert(traits.dtype, bytes, tile); }));
    theirs.push_back(rateOf([&](const uint8_t* bytes) { peer(bytes, tile.data(), kTileValues); }));
  }
  std::cout << traits.name << ' ' << medianOf(ours) << ' ' << medianOf(theirs) << '\n';
}

void raceAll(const Ggml& ggml) {
  std::mt19937 random(std::random_device{}());
  std::normal_distribution<float> normal(0, 0.02F);
  std::vector<float> noise(kValues);
  std::ranges::generate(noise, [&] { return normal(random); });
  for (const DTypeTraits& traits : kDTypes) {
    const Ggml::ToFloat peer = traits.hasBlocks() ? ggml.decoderOf(traits.ggmlId) : nullptr;
    if (peer) race(traits, ggml.quantised(traits, noise), peer);
  }
}

}  // namespace
}  // namespace loupe

int main(int argc, char** argv) {
  void* library = argc > 1 ? ::dlopen(argv[1], RTLD_NOW) : nullptr;
  if (!library) {
    std::cerr << "the first argument must be ggml's library, libggml-base.so\n";
    return 2;
  }
  // Better targets have lower bits.
  if (argc > 2) hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() & ~(HWY_AVX2 - 1));
  loupe::raceAll(loupe::Ggml(library));
}
