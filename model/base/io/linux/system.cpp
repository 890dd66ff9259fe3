#include "model/base/io/system.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <algorithm>
#include <fstream>
#include <memory>
#include <thread>

#include "model/base/io/file_system.h"

namespace loupe {
namespace {

/// The one after that word, or else the first, in a file of the kernel's.
std::optional<int64_t> numberInFile(const std::string& path, std::string_view word = {}) {
  std::ifstream file(path);
  for (std::string read; !word.empty() && file >> read && read != word;) {
  }
  int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

}  // namespace

int availableCores() {
  static const int cores = [] {
    cpu_set_t allowed{};
    const bool known = ::sched_getaffinity(0, sizeof(allowed), &allowed) == 0;
    return std::max(1, known ? CPU_COUNT(&allowed) : static_cast<int>(std::thread::hardware_concurrency()));
  }();
  return cores;
}

// In a virtual machine, Linux can leave a new thread on its parent's core for 10 ms while other cores idle.
void moveToAnotherCore(std::jthread& thread) {
  cpu_set_t allowed{};
  const int own = ::sched_getcpu();
  if (own < 0 || ::sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(own, &others);
  if (::pthread_setaffinity_np(thread.native_handle(), sizeof(others), &others) == 0)
    ::pthread_setaffinity_np(thread.native_handle(), sizeof(allowed), &allowed);
}

std::optional<int64_t> availableMemoryBytes() {
  const std::optional<int64_t> kibibytes = numberInFile("/proc/meminfo", "MemAvailable:");
  if (!kibibytes) return std::nullopt;
  int64_t bytes = *kibibytes * 1024;

  std::string group;
  for (std::ifstream groups("/proc/self/cgroup"); std::getline(groups, group) && !group.starts_with("0::");) {
  }
  const std::string folder = "/sys/fs/cgroup" + (group.starts_with("0::") ? group.substr(3) : "");
  // Cached files give way, so only the rest counts as taken.
  if (const auto limit = numberInFile(folder + "/memory.max"))
    bytes = std::min(bytes, *limit - numberInFile(folder + "/memory.stat", "anon").value_or(0));
  return bytes;
}

Path pathOfProgram() {
  return targetOfLink("/proc/self/exe").value_or(Path());
}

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
