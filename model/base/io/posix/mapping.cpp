#include "model/base/io/mapping.h"

#include <sys/mman.h>
#include <unistd.h>
#include <algorithm>
#include <atomic>
#include <csignal>
#include <mutex>

#include "model/base/io/posix/extras.h"

namespace loupe {

/// Guards are reused but never freed, so the signal handler can walk their list without a lock.
struct Mapping::Guard {
  std::atomic<uint8_t*> begin = nullptr;
  std::atomic<size_t> size = 0;
  std::atomic<bool> lostPages = false;
  Guard* next = nullptr;
  Guard* nextFree = nullptr;
};

namespace {

const auto kPageBytes = static_cast<size_t>(::sysconf(_SC_PAGESIZE));
std::atomic<Mapping::Guard*> guards = nullptr;
std::mutex guardsMutex;
Mapping::Guard* freeGuards = nullptr;
struct sigaction previousAction{};

void onBusError(int /*signal*/, siginfo_t* info, void* /*context*/) {
  for (Mapping::Guard* guard = guards; guard; guard = guard->next) {
    uint8_t* begin = guard->begin;
    const size_t size = guard->size;
    const size_t offset = reinterpret_cast<uintptr_t>(info->si_addr) - reinterpret_cast<uintptr_t>(begin);
    if (!begin || offset >= size || begin != guard->begin) continue;
    guard->lostPages = true;
    const size_t kept = offset - offset % kPageBytes;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    if (::mmap(begin + kept, size - kept, PROT_READ, flags, -1, 0) != MAP_FAILED) return;
  }
  // Not ours: the access faults again, and gets whatever handling it would have had.
  ::sigaction(SIGBUS, &previousAction, nullptr);
}

void* mapAt(void* wanted, size_t size, int protection, int flags, intptr_t descriptor) {
  void* address = ::mmap(wanted, size, protection, flags, static_cast<int>(descriptor), 0);
  if (address == MAP_FAILED) throwSystemError("it cannot be mapped into memory: {}");
  return address;
}

Mapping::Guard* claimGuard(uint8_t* begin, size_t size) {
  const std::scoped_lock lock(guardsMutex);
  if (!guards) {
    struct sigaction action{};
    action.sa_sigaction = onBusError;
    action.sa_flags = SA_SIGINFO;
    ::sigaction(SIGBUS, &action, &previousAction);
  }
  Mapping::Guard* guard = freeGuards;
  if (guard) {
    freeGuards = guard->nextFree;
  } else {
    guard = new Mapping::Guard{.next = guards};
    guards = guard;
  }
  guard->lostPages = false;
  guard->size = size;
  guard->begin = begin;
  return guard;
}

}  // namespace

Mapping::Mapping(const File& file, int64_t size) {
  if (size == 0) return;
  // A FUSE mount with direct_io refuses a shared mapping.
  void* address = mapAt(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor().handle());
  bytes_ = {static_cast<const uint8_t*>(address), static_cast<size_t>(size)};
  guard_ = claimGuard(static_cast<uint8_t*>(address), size);
}

Mapping::~Mapping() {
  if (!guard_) return;
  ::munmap(guard_->begin.exchange(nullptr), bytes_.size());
  const std::scoped_lock lock(guardsMutex);
  guard_->nextFree = freeGuards;
  freeGuards = guard_;
}

std::shared_ptr<const Mapping> Mapping::inUse(std::shared_ptr<const Mapping> mapping) {
  return mapping;
}

void Mapping::release(Bytes part) const {
  if (!part.empty()) releasePages(pagesUnder(part));
}

bool Mapping::lostPages() const {
  return guard_ != nullptr && guard_->lostPages;
}

Bytes Mapping::replaceByCopy(const File& file, Bytes part) const {
  const auto pages = pagesUnder(part);
  mapAt(pages.data(), pages.size(), PROT_READ | PROT_WRITE,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | flagsToPopulate(), -1);
  file.read(pages.data() - bytes_.data(), pages);
  return pages;
}

void Mapping::mapAgain(const File& file) const {
  if (guard_)
    mapAt(guard_->begin, bytes_.size(), PROT_READ, MAP_PRIVATE | MAP_FIXED, file.descriptor().handle());
}

std::span<uint8_t> Mapping::pagesUnder(Bytes part) const {
  const size_t offset = part.data() - bytes_.data();
  const size_t first = offset / kPageBytes * kPageBytes;
  const size_t end = (offset + part.size() + kPageBytes - 1) / kPageBytes * kPageBytes;
  return {guard_->begin + first, std::min(end, bytes_.size()) - first};
}

void letGoOfMappedFiles() {}

}  // namespace loupe
