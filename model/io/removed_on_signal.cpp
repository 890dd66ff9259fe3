#include "model/io/removed_on_signal.h"

#include <unistd.h>
#include <atomic>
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

void removeAndEnd(int signal) {
  for (const RemovedOnSignal::Entry* entry = newestEntry; entry; entry = entry->next) {
    if (entry->isWanted && ::unlink(entry->path.c_str()) != 0) ::rmdir(entry->path.c_str());
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

RemovedOnSignal::RemovedOnSignal(const std::string& path) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  newestEntry = entry_ = new Entry{path, newestEntry};
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU, SIGXFSZ}) {
    // One that is ignored, as under nohup, stays so.
    if (struct sigaction action{}; ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL)
      std::signal(signal, removeAndEnd);
  }
}

RemovedOnSignal::~RemovedOnSignal() {
  entry_->isWanted = false;
}

}  // namespace loupe
