#include "model/base/io/system.h"

#include <dlfcn.h>
#include <algorithm>
#include <thread>

#include "model/base/io/file_system.h"

namespace loupe {

int availableCores() {
  static const int cores = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  return cores;
}

std::optional<int64_t> availableMemoryBytes() {
  return std::nullopt;
}

Path pathOfProgram() {
  static const char kWithinProgram = 0;
  Dl_info found{};
  return ::dladdr(&kWithinProgram, &found) != 0 ? resolvedPath(found.dli_fname) : Path();
}

void giveBackFreeMemory() {}

void claimPages(void* /*memory*/, size_t /*bytes*/) {}

}  // namespace loupe
