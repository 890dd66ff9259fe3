#include "model/io/memory.h"

#include <malloc.h>
#include <sys/mman.h>
#include <memory>

namespace loupe {

void giveBackFreeMemory() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

void claimPages(void* memory, size_t bytes) {
  constexpr size_t kLargestPage = 64 << 10;
  if (!std::align(kLargestPage, kLargestPage, memory, bytes)) return;
  for (const int advice : {MADV_HUGEPAGE, MADV_POPULATE_WRITE}) ::madvise(memory, bytes, advice);
}

}  // namespace loupe
