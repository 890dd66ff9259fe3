#include "model/base/io/running_child.h"

#include <algorithm>
#include <array>

#include "model/base/io/draft.h"
#include "model/base/io/file_system.h"
#include "model/base/io/privacy.h"
#include "model/base/io/windows/win32.h"
#include "model/base/tensor/error.h"
#include "model/base/text/quoting.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

struct Pipe {
  Pipe() {
    constexpr DWORD kBytes = 1 << 20;
    HANDLE reading = nullptr;
    HANDLE writing = nullptr;
    if (!::CreatePipe(&reading, &writing, nullptr, kBytes)) throwSystemError("no process can be started: {}");
    readingEnd = owning(reading);
    writingEnd = owning(writing);
  }

  Descriptor readingEnd;
  Descriptor writingEnd;
};

Descriptor openNowhere() {
  return openHandle(L"NUL", GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING);
}

/// It inherits just its three streams, and has no console in common with us. Not open if it cannot start.
Descriptor startChild(const Path& program, const std::string& line, const Path& folder,
                      std::array<HANDLE, 3> streams, const Descriptor& job) {
  for (HANDLE stream : streams) ::SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  SIZE_T size = 0;
  ::InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<uint8_t> room(size);
  STARTUPINFOEXW startup{.StartupInfo = {.cb = sizeof(STARTUPINFOEXW),
                                         .dwFlags = STARTF_USESTDHANDLES,
                                         .hStdInput = streams[0],
                                         .hStdOutput = streams[1],
                                         .hStdError = streams[2]},
                         .lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data())};
  ::InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size);
  ::UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                              static_cast<void*>(streams.data()), sizeof(streams), nullptr, nullptr);

  PROCESS_INFORMATION child{};
  const bool hasStarted =
      ::CreateProcessW(fullPath(program).c_str(), toUtf16(line).data(), nullptr, nullptr, TRUE,
                       CREATE_SUSPENDED | CREATE_NO_WINDOW | EXTENDED_STARTUPINFO_PRESENT, nullptr,
                       fullPath(folder).c_str(), &startup.StartupInfo, &child) != 0;
  ::DeleteProcThreadAttributeList(startup.lpAttributeList);
  if (!hasStarted) return {};
  // It joins the job before it can start anything.
  if (job.isOpen()) ::AssignProcessToJobObject(handleOf(job), child.hProcess);
  ::ResumeThread(handleOf(owning(child.hThread)));
  return owning(child.hProcess);
}

/// Its processes end when it is closed, as the program's end closes it. A crash opens no dialog.
Descriptor newJob() {
  Descriptor job = owning(::CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  if (!::SetInformationJobObject(handleOf(job), JobObjectExtendedLimitInformation, &limits, sizeof(limits)))
    throwSystemError("no process can be started: {}");
  return job;
}

ChildEnd endWithCode(DWORD code) {
  using Kind = ChildEnd::Kind;
  constexpr DWORD kFirstException = 0xC0000000;
  if (code == EXCEPTION_ACCESS_VIOLATION) return {Kind::Crashed, "access violation"};
  if (code >= kFirstException && code != ~DWORD{0})
    return {Kind::Crashed, fmt::format("exception {:#X}", code)};
  return {code == 0 ? Kind::Succeeded : Kind::Failed, fmt::format("exit code {}", static_cast<int>(code))};
}

}  // namespace

struct RunningChild::State {
  Descriptor job = newJob();
  /// By Stream.
  std::array<Pipe, 2> pipes;
  Descriptor process;
};

RunningChild::RunningChild(const ChildCommand& command) : state_(std::make_unique<State>()) {
  auto& [output, errors] = state_->pipes;
  const Descriptor nowhere = openNowhere();
  state_->process =
      startChild(command.words.front(), commandLineForWindows(command.words), command.folder,
                 {handleOf(nowhere), handleOf(output.writingEnd), handleOf(errors.writingEnd)}, state_->job);
  for (Pipe& pipe : state_->pipes) pipe.writingEnd.close();
}

RunningChild::~RunningChild() {
  end();
}

bool RunningChild::hasEnded() const {
  return !state_->process.isOpen() || ::WaitForSingleObject(handleOf(state_->process), 0) != WAIT_TIMEOUT;
}

// Nothing can wait for such a pipe, so this waits for the child's end.
void RunningChild::awaitOutput(std::chrono::milliseconds patience) const {
  for (const Pipe& pipe : state_->pipes)
    if (DWORD ready = 0;
        ::PeekNamedPipe(handleOf(pipe.readingEnd), nullptr, 0, nullptr, &ready, nullptr) && ready > 0)
      return;
  ::WaitForSingleObject(handleOf(state_->process), static_cast<DWORD>(patience.count()));
}

size_t RunningChild::read(Stream stream, std::span<char> out) {
  HANDLE pipe = handleOf(state_->pipes[static_cast<size_t>(stream)].readingEnd);
  DWORD count = 0;
  if (!::PeekNamedPipe(pipe, nullptr, 0, nullptr, &count, nullptr) || count == 0) return 0;
  return ::ReadFile(pipe, out.data(), std::min(count, static_cast<DWORD>(out.size())), &count, nullptr)
             ? count
             : 0;
}

ChildEnd RunningChild::end() {
  if (!state_->process.isOpen()) return {ChildEnd::Kind::Failed, "it could not be started"};
  ::TerminateJobObject(handleOf(state_->job), 1);
  ::WaitForSingleObject(handleOf(state_->process), INFINITE);
  DWORD code = 0;
  ::GetExitCodeProcess(handleOf(state_->process), &code);
  return endWithCode(code);
}

struct ScratchFolder::Cleaner {
  Pipe lifeline;
  Descriptor process;
};

ScratchFolder::ScratchFolder(const Path& parent)
    : path_(absolutePath(parent) / draftName()), cleaner_(std::make_unique<Cleaner>()) {
  if (const std::error_code failure = makeFolder(path_))
    throw MachineLimit(
        fmt::format("no folder can be made in {}: {}", printable(parent.string()), systemReason(failure)));
  makeFolderPrivate(path_);

  // The shell runs in the parent, so that it sees only a name of our own making.
  const Path system = toUtf8(textFrom(::GetSystemDirectoryW));
  const std::string line = "cmd /d /c set /p line= & rd /s /q " + path_.filename().string();
  const Descriptor output = openNowhere();
  const Descriptor errors = openNowhere();
  cleaner_->process =
      startChild(system / "cmd.exe", line, parent,
                 {handleOf(cleaner_->lifeline.readingEnd), handleOf(output), handleOf(errors)}, {});
}

ScratchFolder::~ScratchFolder() {
  removeTree(path_);
  cleaner_->lifeline.writingEnd.close();
  if (cleaner_->process.isOpen()) ::WaitForSingleObject(handleOf(cleaner_->process), INFINITE);
}

}  // namespace loupe
