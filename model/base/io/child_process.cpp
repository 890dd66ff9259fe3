#include "model/base/io/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <utility>

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr int kCouldNotStart = 127;

class Pipe {
public:
  Pipe() {
    if (::pipe2(ends_.data(), O_CLOEXEC) != 0) throwSystemError("no process can be started: {}");
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    for (const int end : ends_) ::close(end);
  }

  int readingEnd() const { return ends_[0]; }
  int writingEnd() const { return ends_[1]; }
  int takeWritingEnd() { return std::exchange(ends_[1], -1); }

private:
  std::array<int, 2> ends_{};
};

enum class Lifetime : uint8_t { EndsWithParent, OutlivesParent };

/// In a process group of its own, so that all that it starts can be killed with it. A stream of -1 leads
/// nowhere.
pid_t startChild(ChildCommand command, std::array<int, 3> streams, Lifetime lifetime) {
  std::vector<char*> arguments(command.words.size() + 1);
  std::ranges::transform(command.words, arguments.begin(), [](std::string& word) { return word.data(); });
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throwSystemError("no process can be started: {}");
  ::setpgid(child, 0);
  if (child > 0) return child;

  // Other threads may have held locks at the fork, so from here on there are only system calls.
  if (lifetime == Lifetime::EndsWithParent) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(kCouldNotStart);
  }
  // The core of an engine would be as large as its model.
  const rlimit noCore{};
  ::setrlimit(RLIMIT_CORE, &noCore);
  const int nowhere = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  if (nowhere < 0) ::_exit(kCouldNotStart);
  for (int stream = 0; stream < std::ssize(streams); ++stream)
    ::dup2(streams[stream] < 0 ? nowhere : streams[stream], stream);
  if (::chdir(command.folder.c_str()) == 0) ::execv(arguments.front(), arguments.data());
  ::_exit(kCouldNotStart);
}

int statusOnceEnded(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

/// Hands on a stream line by line. A long line is cut, so that no child can fill our memory.
class LineReader {
public:
  LineReader(int descriptor, std::function<void(std::string_view)> onLine)
      : descriptor_(descriptor), onLine_(std::move(onLine)) {
    ::fcntl(descriptor_, F_SETFL, O_NONBLOCK);
  }

  /// For poll, which skips a stream that has ended.
  pollfd request() const { return {hasEnded_ ? -1 : descriptor_, POLLIN}; }

  /// Returns whether there was anything to read.
  bool readSome() {
    constexpr size_t kLongestLine = 2000;
    std::array<char, 4096> bytes{};
    const ssize_t count = ::read(descriptor_, bytes.data(), bytes.size());
    hasEnded_ = count == 0;
    for (const char letter : std::span(bytes).first(std::max<ssize_t>(count, 0))) {
      if (letter == '\n') endLine();
      if (letter != '\n' && line_.size() < kLongestLine) line_ += letter;
    }
    return count > 0;
  }

  void endLine() {
    if (!trimmed(line_).empty() && onLine_) onLine_(trimmed(line_));
    line_.clear();
  }

private:
  int descriptor_;
  std::function<void(std::string_view)> onLine_;
  std::string line_;
  bool hasEnded_ = false;
};

/// Nothing of a child outlives this, whatever is thrown meanwhile.
class RunningChild {
public:
  explicit RunningChild(pid_t child) : child_(child) {}
  RunningChild(const RunningChild&) = delete;
  RunningChild& operator=(const RunningChild&) = delete;
  ~RunningChild() {
    if (child_ != 0) end();
  }

  /// It is not reaped yet, so that no other process can take its group's number.
  bool hasEnded() const {
    siginfo_t info{};
    return ::waitid(P_PID, child_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
  }

  /// Kills what is left of its group, and returns its status.
  int end() {
    ::kill(-child_, SIGKILL);
    return statusOnceEnded(std::exchange(child_, 0));
  }

private:
  pid_t child_;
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

ChildEnd runChild(const ChildCommand& command, const std::stop_token& stop) {
  constexpr int kPatienceMilliseconds = 20;
  Pipe output;
  Pipe errors;
  RunningChild child(
      startChild(command, {-1, output.writingEnd(), errors.writingEnd()}, Lifetime::EndsWithParent));
  for (Pipe* pipe : {&output, &errors}) ::close(pipe->takeWritingEnd());

  std::string lastError;
  std::array readers{LineReader(output.readingEnd(), command.onLine),
                     LineReader(errors.readingEnd(), [&](std::string_view line) { lastError = line; })};
  while (!child.hasEnded()) {
    if (stop.stop_requested()) throw Cancelled();
    std::array requests{readers[0].request(), readers[1].request()};
    ::poll(requests.data(), requests.size(), kPatienceMilliseconds);
    for (LineReader& reader : readers) reader.readSome();
  }
  ChildEnd end = endWithStatus(child.end());
  for (LineReader& reader : readers) {
    while (reader.readSome()) {
    }
    reader.endLine();
  }
  end.lastError = std::move(lastError);
  return end;
}

ScratchFolder::ScratchFolder(const Path& parent) {
  Pipe pipe;
  std::string path = (std::filesystem::absolute(parent) / "tensorloupe-XXXXXX").string();
  if (::mkdtemp(path.data()) == nullptr)
    throw MachineLimit(
        fmt::format("no folder can be made in {}: {}", printable(parent.string()), systemReason()));
  path_ = path;
  // A probe that is dying with us may write one more file, so the removal is tried again.
  const std::string script =
      R"(trap '' HUP INT TERM; read -r line; rm -rf "$0" || { sleep 1; rm -rf "$0"; })";
  cleaner_ = startChild({{"/bin/sh", "-c", script, path}, "/"}, {pipe.readingEnd(), -1, -1},
                        Lifetime::OutlivesParent);
  lifeline_ = pipe.takeWritingEnd();
}

ScratchFolder::~ScratchFolder() {
  ::close(lifeline_);
  statusOnceEnded(cleaner_);
}

}  // namespace loupe
