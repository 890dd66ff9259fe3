#include "model/base/io/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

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
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
    if (::mmap(begin + kept, size - kept, PROT_READ, flags, -1, 0) != MAP_FAILED) return;
  }
  // Not ours: the access faults again, and gets whatever handling it would have had.
  ::sigaction(SIGBUS, &previousAction, nullptr);
}

void* mapAt(void* wanted, size_t size, int protection, int flags, int descriptor) {
  void* address = ::mmap(wanted, size, protection, flags, descriptor, 0);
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

constexpr int64_t kFarPastTheEnd = int64_t{1} << 30;

}  // namespace

Mapping::Mapping(const File& file, int64_t size) {
  if (size == 0) return;
  // A FUSE mount with direct_io refuses a shared mapping.
  void* address = mapAt(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor());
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

void Mapping::release(Bytes part) const {
  if (part.empty()) return;
  const auto pages = pagesUnder(part);
  ::madvise(pages.data(), pages.size(), MADV_DONTNEED);
}

bool Mapping::lostPages() const {
  return guard_ != nullptr && guard_->lostPages;
}

Bytes Mapping::replaceByCopy(const File& file, Bytes part) const {
  const auto pages = pagesUnder(part);
  mapAt(pages.data(), pages.size(), PROT_READ | PROT_WRITE,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1);
  file.read(pages.data() - bytes_.data(), pages);
  return pages;
}

void Mapping::mapAgain(const File& file) const {
  if (guard_) mapAt(guard_->begin, bytes_.size(), PROT_READ, MAP_PRIVATE | MAP_FIXED, file.descriptor());
}

std::span<uint8_t> Mapping::pagesUnder(Bytes part) const {
  const size_t offset = part.data() - bytes_.data();
  const size_t first = offset / kPageBytes * kPageBytes;
  const size_t end = (offset + part.size() + kPageBytes - 1) / kPageBytes * kPageBytes;
  return {guard_->begin + first, std::min(end, bytes_.size()) - first};
}

Bytes BufferedMapping::fetch(Bytes part) const {
  // The buffer grows while reading goes straight on, as the system's own read-ahead does.
  constexpr size_t kFirstReadBytes = 8 << 10;
  constexpr size_t kLongestReadAheadBytes = 1 << 20;
  // Bounds the memory, and with the first read's size, the number of pieces that the mapping is cut into.
  constexpr size_t kMostCopiedBytes = 128 << 20;
  // No header is this long: it is an array inside a pickle, which parsing only steps over.
  if (part.empty() || part.size() > kMostCopiedBytes) return part;
  const uint8_t* lastEnd = last_.data() + last_.size();
  const bool continues = part.data() >= last_.data() && part.data() <= lastEnd;
  const uint8_t* first = continues ? lastEnd : part.data();
  if (const uint8_t* end = part.data() + part.size(); end > first) {
    const Bytes rest = bytes().subspan(first - bytes().data());
    const size_t ahead =
        std::clamp(continues ? 2 * last_.size() : 0, kFirstReadBytes, kLongestReadAheadBytes);
    const Bytes wanted = rest.first(std::min(std::max<size_t>(end - first, ahead), rest.size()));
    if (copiedBytes_ + wanted.size() > kMostCopiedBytes) dropCopies();
    last_ = mapping_->replaceByCopy(*file_, wanted);
    copiedBytes_ += last_.size();
  }
  return {part.data(), last_.data() + last_.size()};
}

void BufferedMapping::dropCopies() const {
  mapping_->mapAgain(*file_);
  copiedBytes_ = 0;
}

PageCache::PageCache(const File& file) : mapping_(file, file.stamp().size + kFarPastTheEnd) {
  // Where the system will not say, it calls every page cached, even one that does not exist.
  isTold_ = cachedBytes(std::ssize(mapping_.bytes()) - 1, 1) == 0;
}

void PageCache::drop(const File& file) {
  ::posix_fadvise(file.descriptor(), 0, 0, POSIX_FADV_DONTNEED);
}

std::optional<int64_t> PageCache::cachedBytes(int64_t offset, int64_t bytes) const {
  const int64_t page = ::sysconf(_SC_PAGESIZE);
  const int64_t end = offset + bytes;
  std::array<uint8_t, 4096> flags{};
  int64_t cached = 0;
  for (int64_t at = offset / page * page; at < end;) {
    const int64_t length = std::min(end - at, std::ssize(flags) * page);
    if (!isTold_ || ::mincore(const_cast<uint8_t*>(mapping_.bytes().data() + at), length, flags.data()) != 0)
      return std::nullopt;
    for (size_t i = 0; i < flags.size() && at < end; ++i, at += page)
      cached += (flags[i] & 1) * (std::min(at + page, end) - std::max(at, offset));
  }
  return cached;
}

}  // namespace loupe
