#include "model/base/io/system.h"

#include <dlfcn.h>
#include <unistd.h>
#include <algorithm>
#include <thread>

#include "model/base/io/file_system.h"

namespace loupe {

int availableCores() {
  static const int cores = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  return cores;
}

void moveToAnotherCore(std::jthread& /*thread*/) {}

// There is no portable way to ask what is free, so all memory stands in as its bound.
std::optional<int64_t> availableMemoryBytes() {
  const int64_t pages = ::sysconf(_SC_PHYS_PAGES);
  return pages > 0 ? std::optional(pages * ::sysconf(_SC_PAGESIZE)) : std::nullopt;
}

Path pathOfProgram() {
  static const char kWithinProgram = 0;
  Dl_info found{};
  return ::dladdr(&kWithinProgram, &found) != 0 ? resolvedPath(found.dli_fname) : Path();
}

void giveBackFreeMemory() {}

void claimPages(void* /*memory*/, size_t /*bytes*/) {}

}  // namespace loupe
