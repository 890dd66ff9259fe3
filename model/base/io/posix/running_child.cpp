#include "model/base/io/running_child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "model/base/io/file_system.h"
#include "model/base/io/posix/extras.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr int kCouldNotStart = 127;
constexpr pid_t kOwnGroup = 0;

int numberOf(const Descriptor& descriptor) {
  return static_cast<int>(descriptor.handle());
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (!openPipe(ends)) throwSystemError("no process can be started: {}");
    readingEnd = Descriptor(ends[0]);
    writingEnd = Descriptor(ends[1]);
  }

  Descriptor readingEnd;
  Descriptor writingEnd;
};

/// A stream of -1 leads nowhere.
pid_t startChild(ChildCommand command, std::array<int, 3> streams, pid_t group) {
  std::vector<char*> arguments(command.words.size() + 1);
  std::ranges::transform(command.words, arguments.begin(), [](std::string& word) { return word.data(); });
  const pid_t child = ::fork();
  if (child < 0) throwSystemError("no process can be started: {}");
  // Both do this, since either may run first.
  ::setpgid(child, group);
  if (child > 0) return child;

  // Other threads may have held locks at the fork, so from here on there are only system calls.
  // The core of an engine would be as large as its model.
  const rlimit noCore{};
  ::setrlimit(RLIMIT_CORE, &noCore);
  const int nowhere = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  if (nowhere < 0) ::_exit(kCouldNotStart);
  for (int stream = 0; stream < std::ssize(streams); ++stream)
    ::dup2(streams[stream] < 0 ? nowhere : streams[stream], stream);
  if (::chdir(command.folder.string().c_str()) == 0) ::execv(arguments.front(), arguments.data());
  ::_exit(kCouldNotStart);
}

int statusOnceEnded(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

/// A shell, in a process group of its own, that runs its commands when this object or the program ends.
class LastWill {
public:
  /// The commands have the argument as $0.
  LastWill(const std::string& commands, const std::string& argument)
      : shell_(
            startChild({{"/bin/sh", "-c", "trap '' HUP INT TERM; read -r line; " + commands, argument}, "/"},
                       {numberOf(lifeline_.readingEnd), -1, -1}, kOwnGroup)) {}
  LastWill(const LastWill&) = delete;
  LastWill& operator=(const LastWill&) = delete;
  ~LastWill() {
    lifeline_.writingEnd.close();
    statusOnceEnded(shell_);
  }

  pid_t group() const { return shell_; }

private:
  Pipe lifeline_;
  pid_t shell_;
};

ChildEnd endWithStatus(int status) {
  using Kind = ChildEnd::Kind;
  if (WIFSIGNALED(status)) {
    const int signal = WTERMSIG(status);
    return {signal == SIGKILL ? Kind::Killed : Kind::Crashed, lowerCase(::strsignal(signal))};
  }
  const int code = WEXITSTATUS(status);
  if (code == kCouldNotStart) return {Kind::Failed, "it could not be started"};
  return {code == 0 ? Kind::Succeeded : Kind::Failed, fmt::format("exit code {}", code)};
}

}  // namespace

struct RunningChild::State {
  /// The child joins its group, and so does all that the child starts.
  LastWill killer{"kill -KILL 0", "sh"};
  /// By Stream. One that has ended is closed.
  std::array<Pipe, 2> pipes;
  pid_t child = 0;
};

RunningChild::RunningChild(const ChildCommand& command) : state_(std::make_unique<State>()) {
  auto& [output, errors] = state_->pipes;
  state_->child = startChild(command, {-1, numberOf(output.writingEnd), numberOf(errors.writingEnd)},
                             state_->killer.group());
  for (Pipe& pipe : state_->pipes) {
    pipe.writingEnd.close();
    ::fcntl(numberOf(pipe.readingEnd), F_SETFL, O_NONBLOCK);
  }
}

RunningChild::~RunningChild() {
  if (state_->child != 0) end();
}

bool RunningChild::hasEnded() const {
  siginfo_t info{};
  return ::waitid(P_PID, state_->child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

void RunningChild::awaitOutput(std::chrono::milliseconds patience) const {
  const auto& [output, errors] = state_->pipes;
  std::array requests{pollfd{numberOf(output.readingEnd), POLLIN},
                      pollfd{numberOf(errors.readingEnd), POLLIN}};
  ::poll(requests.data(), requests.size(), static_cast<int>(patience.count()));
}

size_t RunningChild::read(Stream stream, std::span<char> out) {
  Descriptor& end = state_->pipes[static_cast<size_t>(stream)].readingEnd;
  const ssize_t count = end.isOpen() ? ::read(numberOf(end), out.data(), out.size()) : 0;
  if (count == 0) end.close();
  return std::max<ssize_t>(count, 0);
}

ChildEnd RunningChild::end() {
  ::kill(-state_->killer.group(), SIGKILL);
  // It may have left the group.
  ::kill(state_->child, SIGKILL);
  return endWithStatus(statusOnceEnded(std::exchange(state_->child, 0)));
}

struct ScratchFolder::Cleaner : LastWill {
  // A probe that is dying with us may write one more file, so the removal is tried again.
  explicit Cleaner(const std::string& path) : LastWill(R"(rm -rf "$0" || { sleep 1; rm -rf "$0"; })", path) {}
};

ScratchFolder::ScratchFolder(const Path& parent) {
  std::string path = (absolutePath(parent) / "tensorloupe-XXXXXX").string();
  if (::mkdtemp(path.data()) == nullptr)
    throw MachineLimit(
        fmt::format("no folder can be made in {}: {}", printable(parent.string()), systemReason()));
  path_ = path;
  cleaner_ = std::make_unique<Cleaner>(path);
}

ScratchFolder::~ScratchFolder() = default;

}  // namespace loupe
