#include "model/io/memory.h"

#include <sys/mman.h>

#include <memory>

namespace loupe {

void claimPages(void* memory, size_t bytes) {
  constexpr size_t kLargestPage = 64 << 10;
  if (std::align(kLargestPage, kLargestPage, memory, bytes)) ::madvise(memory, bytes, MADV_POPULATE_WRITE);
}

}  // namespace loupe
