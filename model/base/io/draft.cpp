#include "model/base/io/draft.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <random>

#include "model/base/io/privacy.h"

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

RemovedOnSignal::RemovedOnSignal(const std::string& path) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  newestEntry = entry_ = new Entry{path, newestEntry};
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

std::string draftName() {
  return fmt::format("tensorloupe-{}-{:x}.part", ::getpid(), std::random_device()());
}

// The name is its own, since the target's may already be as long as a name can be.
Draft::Draft(Path target, std::vector<Path> originals)
    : target_(std::move(target)),
      originals_(std::move(originals)),
      path_(Path(target_).replace_filename(draftName())) {
  // What replaces a file may be as private as that was.
  const int descriptor =
      ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FileStamp::of(target_) ? 0600 : 0666);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category());
  ::close(descriptor);
  restrictPermissions();
}

void Draft::restrictPermissions() const {
  for (const Path& original : originals_) {
    makeAsPrivateAs(path_, original);
    makeAsPrivateAsFoldersOf(path_, target_.parent_path(), original);
  }
}

Draft::~Draft() {
  // The caller may yet ask why its writing failed.
  const int code = errno;
  ::unlink(path_.c_str());
  errno = code;
}

void Draft::commit() const {
  if (struct stat old{}; ::stat(target_.c_str(), &old) == 0) {
    const bool keepsGroup =
        ::chown(path_.c_str(), old.st_uid, old.st_gid) == 0 || ::chown(path_.c_str(), -1, old.st_gid) == 0;
    ::chmod(path_.c_str(), old.st_mode & (keepsGroup ? 0777 : 0707));
    restrictPermissions();
  }
  if (::rename(path_.c_str(), target_.c_str()) != 0) throw std::system_error(errno, std::generic_category());
}

}  // namespace loupe
