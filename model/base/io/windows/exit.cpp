#include <process.h>
#include <iostream>

#include "model/base/io/windows/win32.h"

/// The linker puts this in the place of `exit`. The real one kills all other threads and then lets each DLL
/// tidy up, where MinGW's runtime can wait for ever on a lock that a killed thread held.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void __wrap_exit(int code) {
  std::cout.flush();
  // This runs the program's own destructors, and flushes the C runtime's streams.
  ::_cexit();
  ::TerminateProcess(::GetCurrentProcess(), code);
}
