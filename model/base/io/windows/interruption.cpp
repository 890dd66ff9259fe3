#include "model/base/io/interruption.h"

#include <condition_variable>
#include <list>
#include <mutex>

#include "model/base/io/draft.h"
#include "model/base/io/file_system.h"
#include "model/base/io/windows/win32.h"

namespace loupe {

struct RemovedOnSignal::Entry {
  Path path;
};

namespace {

/// Windows tells of Ctrl+C or a closed console on a thread of its own, while the others run on.
struct Interruptions {
  std::mutex mutex;
  std::condition_variable released;
  int holders = 0;
  bool isEnding = false;
  /// The newest comes first.
  std::list<RemovedOnSignal::Entry> entries;
};

Interruptions& interruptions();

/// A file that is open may keep its name until the program has ended, and so keep its folder from going.
void removeAtOnce(const Path& path, const Path& outerFolder) {
  const Path aside = outerFolder / draftName();
  const bool isMoved = !localFiles().isFolder(path) && !moveEntry(path, aside);
  removeEntry(isMoved ? aside : path);
}

BOOL WINAPI removeAndEnd(DWORD /*event*/) {
  Interruptions& all = interruptions();
  std::unique_lock lock(all.mutex);
  all.isEnding = true;
  all.released.wait(lock, [&] { return all.holders == 0; });
  for (const RemovedOnSignal::Entry& entry : all.entries)
    removeAtOnce(entry.path, all.entries.back().path.parent());
  // The lock is kept, so that no other thread begins a file.
  ::TerminateProcess(::GetCurrentProcess(), STATUS_CONTROL_C_EXIT);
  return TRUE;
}

Interruptions& interruptions() {
  // It is never destroyed, since the handler may run while the program ends.
  static auto* const kAll = new Interruptions;
  [[maybe_unused]] static const BOOL kIsHandled = ::SetConsoleCtrlHandler(removeAndEnd, TRUE);
  return *kAll;
}

}  // namespace

RemovedOnSignal::RemovedOnSignal(const Path& path) {
  const std::scoped_lock lock(interruptions().mutex);
  entry_ = &interruptions().entries.emplace_front(Entry{path});
}

RemovedOnSignal::~RemovedOnSignal() {
  const std::scoped_lock lock(interruptions().mutex);
  interruptions().entries.remove_if([&](const Entry& entry) { return &entry == entry_; });
}

SignalsHeld::SignalsHeld() {
  const std::scoped_lock lock(interruptions().mutex);
  ++interruptions().holders;
}

SignalsHeld::~SignalsHeld() {
  Interruptions& all = interruptions();
  std::unique_lock lock(all.mutex);
  --all.holders;
  all.released.notify_all();
  // As under a signal, nothing more happens on this thread.
  all.released.wait(lock, [&] { return !all.isEnding; });
}

}  // namespace loupe
