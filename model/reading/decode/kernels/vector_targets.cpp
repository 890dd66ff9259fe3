// Highway's library up to 1.0.3 calibrates a timer as it loads, which takes longer than all of `info` on a
// small file. Its headers need only these few functions, so with such a version they stand in for the
// library.
#ifdef LOUPE_WITHOUT_HIGHWAY_LIBRARY

#include <hwy/targets.h>
#include <cstdlib>
#include <iostream>

namespace hwy {
namespace {

std::atomic<int64_t> targetsUnderTest = 0;

int64_t targetsOfProcessor() {
  int64_t targets = HWY_STATIC_TARGET;
#if HWY_ARCH_X86
  if (!__builtin_cpu_supports("ssse3")) return targets;
  targets |= HWY_SSSE3;
  if (!__builtin_cpu_supports("aes") || !__builtin_cpu_supports("pclmul")) return targets;
  if (__builtin_cpu_supports("x86-64-v2")) targets |= HWY_SSE4;
  if (__builtin_cpu_supports("x86-64-v3")) targets |= HWY_AVX2;
  if (__builtin_cpu_supports("x86-64-v4")) targets |= HWY_AVX3;
#endif
  return targets;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, cert-dcl50-cpp): Highway declares them
int64_t SupportedTargets() {
  return targetsUnderTest != 0 ? targetsUnderTest.load() : targetsOfProcessor();
}

void SetSupportedTargetsForTest(int64_t targets) {
  targetsUnderTest = targets;
  GetChosenTarget().DeInit();
}

ChosenTarget& GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}

void Abort(const char* file, int line, const char* /*format*/, ...) {
  std::cerr << "Highway's assertion failed at " << file << ':' << line << '\n';
  std::abort();
}
// NOLINTEND(readability-identifier-naming, cert-dcl50-cpp)

}  // namespace hwy

#endif
