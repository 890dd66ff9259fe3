#include <cstdio>
#include <iostream>

#include "model/base/io/system.h"
#include "model/base/io/windows/win32.h"
#include "model/base/io/write_buffer.h"
#include "model/base/text/quoting.h"

// The C runtime's own way to split a command line. CommandLineToArgvW would load the whole shell for it.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int __wgetmainargs(int* count, wchar_t*** words, wchar_t*** environment, int expandsWildcards,
                              int* startup);

namespace loupe {
namespace {

/// The C runtime would turn each LF into CRLF, and take the bytes for the console's code page.
void bypassRuntime(std::ostream& stream, DWORD which) {
  HANDLE handle = ::GetStdHandle(which);
  // The line of progress is erased by an escape sequence.
  if (DWORD mode = 0; ::GetConsoleMode(handle, &mode))
    ::SetConsoleMode(handle, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  // It is never destroyed, since the stream is flushed at the very end.
  stream.rdbuf(new WriteBuffer(owning(handle)));
}

}  // namespace

std::vector<std::string> argumentsOfProgram(int count, char** /*words*/) {
  wchar_t** words = nullptr;
  wchar_t** environment = nullptr;
  int startup = 0;
  __wgetmainargs(&count, &words, &environment, 0, &startup);
  std::vector<std::string> arguments;
  arguments.reserve(count);
  for (const wchar_t* word : std::span(words, count)) arguments.push_back(wordFromPowerShell(toUtf8(word)));
  return arguments;
}

std::string shellCommand(const std::vector<std::string>& words) {
  return commandForPowerShell(words);
}

void prepareStandardStreams() {
  // The window's program has no console, but it may have been started from one.
  // Qt prints its help through the C runtime.
  if (::GetStdHandle(STD_ERROR_HANDLE) == nullptr && ::AttachConsole(ATTACH_PARENT_PROCESS))
    std::freopen("CONOUT$", "w", stdout);
  bypassRuntime(std::cout, STD_OUTPUT_HANDLE);
  bypassRuntime(std::cerr, STD_ERROR_HANDLE);
}

bool isErrorStreamATerminal() {
  DWORD mode = 0;
  return ::GetConsoleMode(::GetStdHandle(STD_ERROR_HANDLE), &mode) != 0;
}

}  // namespace loupe
