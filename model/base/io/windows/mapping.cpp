// Windows lets nobody delete, replace or cut a file while a view of it exists. So a mapping here is a range
// of addresses, with a view in it only for moments. Reading the range without one faults, and the handler
// maps the file again.
#include "model/base/io/mapping.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>
#include <mutex>
#include <set>

#include "model/base/io/windows/win32.h"
#include "model/base/tensor/error.h"

namespace loupe {

struct Mapping::Guard {
  /// What is in the range.
  enum class Holds : uint8_t { Nothing, View, Copies, Zeros };

  uint8_t* begin = nullptr;
  size_t size = 0;
  /// Empty for a file of the program's own, whose view stays.
  std::wstring path;
  FileStamp stamp;
  std::atomic<Holds> holds = Holds::Nothing;
  int users = 0;
};

namespace {

using Holds = Mapping::Guard::Holds;

constexpr size_t kPageBytes = 4 << 10;
/// A view starts at a multiple of this, the size of a large page.
constexpr size_t kGrainBytes = 2 << 20;
constexpr int64_t kMillisecondsOfView = 200;

constexpr size_t roundedUp(size_t size, size_t unit) {
  return (size + unit - 1) / unit * unit;
}

bool isAsItWas(const Mapping::Guard& guard, const Descriptor& file) {
  const std::optional<FileStamp> now = file.isOpen() ? file.stamp() : std::nullopt;
  return now && now->isOfSameFileAs(guard.stamp) && now->size == guard.stamp.size &&
         now->modifiedNanoseconds == guard.stamp.modifiedNanoseconds;
}

/// All mappings. Nothing that is mapped is read under its lock, since the handler takes it too.
class MappedRanges {
public:
  static MappedRanges& instance() {
    // It is never destroyed, since the timer may fire while the program ends.
    static auto* const kInstance = new MappedRanges;
    return *kInstance;
  }

  /// Returns false if the system refuses.
  bool add(Mapping::Guard& guard, const Descriptor& file) {
    const std::scoped_lock lock(mutex_);
    guard.begin = freeRange(roundedUp(guard.size, kGrainBytes));
    if (!mapView(guard, file)) return false;
    byAddress_[guard.begin] = &guard;
    return true;
  }

  void remove(Mapping::Guard& guard) {
    const std::scoped_lock lock(mutex_);
    clear(guard);
    byAddress_.erase(guard.begin);
  }

  /// Readers on several threads must not rely on the handler. Wine fills a new view with zeros before it puts
  /// the file there, and one thread could read those while another's fault is served.
  void startUse(Mapping::Guard& guard) {
    const std::scoped_lock lock(mutex_);
    ++guard.users;
    if (guard.holds == Holds::Nothing) takeUpFile(guard);
  }

  void endUse(Mapping::Guard& guard) {
    const std::scoped_lock lock(mutex_);
    --guard.users;
  }

  void letGoOfUnusedFiles() {
    const std::scoped_lock lock(mutex_);
    for (Mapping::Guard* guard : std::set(holdingFiles_))
      if (guard->users == 0) clear(*guard);
    if (!holdingFiles_.empty()) startTimer();
  }

  void letGoOfFiles() {
    const std::scoped_lock lock(mutex_);
    while (!holdingFiles_.empty()) clear(**holdingFiles_.begin());
  }

  void letGoOf(const FileStamp& file) {
    const std::scoped_lock lock(mutex_);
    for (Mapping::Guard* guard : std::set(holdingFiles_))
      if (guard->stamp.isOfSameFileAs(file)) clear(*guard);
  }

  /// Returns whether the pages can now be written to.
  bool makeRoomForCopy(Mapping::Guard& guard, std::span<uint8_t> pages) {
    const std::scoped_lock lock(mutex_);
    if (guard.holds != Holds::Copies && guard.holds != Holds::Zeros) reserve(guard, Holds::Copies);
    return ::VirtualAlloc(pages.data(), pages.size(), MEM_COMMIT, PAGE_READWRITE) != nullptr;
  }

  void dropCopies(Mapping::Guard& guard) {
    const std::scoped_lock lock(mutex_);
    if (guard.holds == Holds::Copies) clear(guard);
  }

private:
  MappedRanges() { ::AddVectoredExceptionHandler(1, onFault); }

  static LONG WINAPI onFault(EXCEPTION_POINTERS* fault) {
    constexpr ULONG_PTR kWasReading = 0;
    const EXCEPTION_RECORD& record = *fault->ExceptionRecord;
    const bool isUnreadable = record.ExceptionCode == EXCEPTION_IN_PAGE_ERROR;
    if ((!isUnreadable && record.ExceptionCode != EXCEPTION_ACCESS_VIOLATION) ||
        record.ExceptionInformation[0] != kWasReading)
      return EXCEPTION_CONTINUE_SEARCH;
    const DWORD interrupted = ::GetLastError();
    const bool isServed = instance().serve(pointerTo(record.ExceptionInformation[1]), isUnreadable);
    ::SetLastError(interrupted);
    return isServed ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
  }

  static void WINAPI onTimer(PTP_CALLBACK_INSTANCE /*call*/, void* /*context*/, PTP_TIMER /*timer*/) {
    instance().letGoOfUnusedFiles();
  }

  void startTimer() {
    // In ticks of 100 ns, and negative for a time from now.
    auto due = std::bit_cast<FILETIME>(-kMillisecondsOfView * 10'000);
    ::SetThreadpoolTimer(timer_, &due, 0, 0);
  }

  static uint8_t* pointerTo(uintptr_t address) {
    return reinterpret_cast<uint8_t*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  /// Returns false if the address is none of ours.
  bool serve(uint8_t* address, bool isUnreadable) {
    const std::scoped_lock lock(mutex_);
    const auto after = byAddress_.upper_bound(address);
    if (after == byAddress_.begin()) return false;
    Mapping::Guard& guard = *std::prev(after)->second;
    const size_t offset = address - guard.begin;
    const size_t end = roundedUp(guard.size, kPageBytes);
    if (offset >= end) return false;

    if (guard.holds != Holds::Zeros) {
      if (!isUnreadable && takeUpFile(guard)) return true;
      reserve(guard, Holds::Zeros);
    }
    // All at once could be more than the system will commit.
    constexpr size_t kZerosAtOnce = 2 << 20;
    const size_t first = offset / kZerosAtOnce * kZerosAtOnce;
    return ::VirtualAlloc(guard.begin + first, std::min(kZerosAtOnce, end - first), MEM_COMMIT,
                          PAGE_READONLY) != nullptr;
  }

  bool takeUpFile(Mapping::Guard& guard) {
    const Descriptor file = openHandle(guard.path, GENERIC_READ, OPEN_EXISTING);
    if (!isAsItWas(guard, file)) return false;
    // Another thread faulted at the same time, and came first.
    if (guard.holds == Holds::View) return true;
    clear(guard);
    return mapView(guard, file);
  }

  bool mapView(Mapping::Guard& guard, const Descriptor& file) {
    const Descriptor section =
        owning(::CreateFileMappingW(handleOf(file), nullptr, PAGE_READONLY, 0, 0, nullptr));
    if (!section.isOpen() ||
        !::MapViewOfFileEx(handleOf(section), FILE_MAP_READ, 0, 0, guard.size, guard.begin))
      return false;
    guard.holds = Holds::View;
    if (guard.path.empty()) return true;
    if (holdingFiles_.empty()) startTimer();
    holdingFiles_.insert(&guard);
    return true;
  }

  void clear(Mapping::Guard& guard) {
    if (guard.holds == Holds::View)
      ::UnmapViewOfFile(guard.begin);
    else if (guard.holds != Holds::Nothing)
      ::VirtualFree(guard.begin, 0, MEM_RELEASE);
    guard.holds = Holds::Nothing;
    holdingFiles_.erase(&guard);
  }

  void reserve(Mapping::Guard& guard, Holds purpose) {
    clear(guard);
    guard.holds = purpose;
    ::VirtualAlloc(guard.begin, guard.size, MEM_RESERVE, PAGE_NOACCESS);
  }

  /// Nothing reserves a range while it is empty. It is safe because Windows allocates from the two ends of
  /// the address space, and these lie in its middle, 32 TB from either.
  uint8_t* freeRange(size_t size) {
    constexpr uintptr_t kFirst = uintptr_t{32} << 40;
    constexpr uintptr_t kEnd = uintptr_t{96} << 40;
    for (const uintptr_t start : {std::max(next_, kFirst), kFirst}) {
      uint8_t* begin = pointerTo(start);
      auto used = byAddress_.upper_bound(begin);
      if (used != byAddress_.begin()) --used;
      for (; used != byAddress_.end() && used->first < begin + size; ++used)
        begin = std::max(begin, used->first + roundedUp(used->second->size, kGrainBytes));
      next_ = reinterpret_cast<uintptr_t>(begin) + size;
      if (next_ <= kEnd) return begin;
    }
    throw MachineLimit("too many large files are open");
  }

  std::mutex mutex_;
  std::map<uint8_t*, Mapping::Guard*> byAddress_;
  /// Those with a view of a user's file.
  std::set<Mapping::Guard*> holdingFiles_;
  PTP_TIMER timer_ = ::CreateThreadpoolTimer(onTimer, nullptr, nullptr);
  uintptr_t next_ = 0;
};

}  // namespace

Mapping::Mapping(const File& file, int64_t size) {
  if (size == 0) return;
  auto guard = std::make_unique<Guard>();
  guard->size = size;
  guard->path = systemPath(file.usersPath());
  guard->stamp = file.stamp();
  if (!MappedRanges::instance().add(*guard, file.descriptor()))
    throwSystemError("it cannot be mapped into memory: {}");
  bytes_ = {guard->begin, guard->size};
  guard_ = guard.release();
}

Mapping::~Mapping() {
  if (guard_) MappedRanges::instance().remove(*guard_);
  delete guard_;
}

std::shared_ptr<const Mapping> Mapping::inUse(std::shared_ptr<const Mapping> mapping) {
  if (!mapping->guard_) return mapping;
  MappedRanges::instance().startUse(*mapping->guard_);
  const Mapping* used = mapping.get();
  return {used, [kept = std::move(mapping)](const Mapping* /*used*/) {
            MappedRanges::instance().endUse(*kept->guard_);
          }};
}

void Mapping::release(Bytes part) const {
  if (part.empty()) return;
  const std::span<uint8_t> pages = pagesUnder(part);
  if (lostPages())
    ::VirtualFree(pages.data(), pages.size(), MEM_DECOMMIT);
  else
    // To unlock pages that are not locked takes them out of the working set.
    ::VirtualUnlock(pages.data(), pages.size());
}

bool Mapping::lostPages() const {
  return guard_ != nullptr && guard_->holds == Holds::Zeros;
}

Bytes Mapping::replaceByCopy(const File& file, Bytes part) const {
  const std::span<uint8_t> pages = pagesUnder(part);
  if (!MappedRanges::instance().makeRoomForCopy(*guard_, pages))
    throwSystemError("it cannot be read into memory: {}");
  file.read(pages.data() - bytes_.data(), pages);
  return pages;
}

void Mapping::mapAgain(const File& /*file*/) const {
  if (guard_) MappedRanges::instance().dropCopies(*guard_);
}

std::span<uint8_t> Mapping::pagesUnder(Bytes part) const {
  const size_t offset = part.data() - bytes_.data();
  const size_t first = offset / kPageBytes * kPageBytes;
  return {guard_->begin + first,
          std::min(roundedUp(offset + part.size(), kPageBytes), bytes_.size()) - first};
}

void letGoOfMappedFile(const Path& path) {
  if (const std::optional<FileStamp> file = FileStamp::of(path)) MappedRanges::instance().letGoOf(*file);
}

void letGoOfMappedFiles() {
  MappedRanges::instance().letGoOfFiles();
}

}  // namespace loupe
