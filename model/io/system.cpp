#include "model/io/system.h"

#include <fnmatch.h>
#include <sched.h>
#include <unistd.h>
#include <algorithm>
#include <thread>

namespace loupe {

int availableCores() {
  static const int cores = [] {
    cpu_set_t allowed{};
    const bool known = ::sched_getaffinity(0, sizeof(allowed), &allowed) == 0;
    return std::max(1, known ? CPU_COUNT(&allowed) : static_cast<int>(std::thread::hardware_concurrency()));
  }();
  return cores;
}

bool isErrorStreamATerminal() {
  return ::isatty(STDERR_FILENO) == 1;
}

bool matchesGlob(const std::string& glob, const std::string& name) {
  return ::fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

}  // namespace loupe
