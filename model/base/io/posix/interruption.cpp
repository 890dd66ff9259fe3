#include "model/base/io/interruption.h"

#include <unistd.h>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>

namespace loupe {

/// Entries are never freed, so the signal handler can walk their list without a lock.
struct RemovedOnSignal::Entry {
  std::string path;
  Entry* next;
  std::atomic<bool> isWanted = true;
};

namespace {

std::atomic<RemovedOnSignal::Entry*> newestEntry = nullptr;

std::atomic<int> signalHolders = 0;
std::atomic<int> heldSignal = 0;

void removeAndEnd(int signal) {
  heldSignal = signal;
  if (signalHolders > 0) return;
  const int interrupted = errno;
  for (const RemovedOnSignal::Entry* entry = newestEntry; entry; entry = entry->next)
    if (entry->isWanted && ::unlink(entry->path.c_str()) != 0) ::rmdir(entry->path.c_str());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  errno = interrupted;
}

void catchEndingSignals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU}) {
    // One that is ignored, as under nohup, stays so.
    if (struct sigaction action{}; ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL)
      std::signal(signal, removeAndEnd);
  }
}

}  // namespace

RemovedOnSignal::RemovedOnSignal(const Path& path) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  newestEntry = entry_ = new Entry{path.string(), newestEntry};
  catchEndingSignals();
}

RemovedOnSignal::~RemovedOnSignal() {
  entry_->isWanted = false;
}

SignalsHeld::SignalsHeld() {
  ++signalHolders;
  catchEndingSignals();
}

SignalsHeld::~SignalsHeld() {
  if (--signalHolders == 0 && heldSignal != 0) removeAndEnd(heldSignal);
}

}  // namespace loupe
