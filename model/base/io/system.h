#pragma once

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "model/base/io/path.h"

namespace loupe {

/// The cores that this process may use.
int availableCores();
/// For a thread that has just been started. It stays free to run on any core afterwards.
void moveToAnotherCore(std::jthread& thread);

/// What a new process could take without swapping, also within a container's limit. Nothing if that is not
/// known.
std::optional<int64_t> availableMemoryBytes();

/// Those that `main` got, with the program's name first, and in UTF-8 where the system has Unicode names.
std::vector<std::string> argumentsOfProgram(int count, char** words);
/// One printable line that gives one of our programs just these words: for Bash, or on Windows for
/// PowerShell.
std::string shellCommand(const std::vector<std::string>& words);

/// From now on, std::cout and std::cerr show UTF-8 on a terminal, and hand on their bytes unchanged
/// otherwise.
void prepareStandardStreams();
bool isErrorStreamATerminal();

/// Windows lets only the program that the user has just started raise a window. This hands on that right.
void letOthersComeToFront();

/// From now on, a write past the limit of `ulimit -f` fails as on a full disk. Otherwise it ends the program.
void surviveFileSizeLimit();

/// Nothing if the variable is absent or empty.
std::optional<std::string> environmentValue(const char* name);
/// A regular expression for a variable within a path, as Python's os.path.expandvars takes it.
std::string_view patternOfVariables();

Path pathOfProgram();
/// ".exe", or nothing.
std::string_view endingOfPrograms();

/// Empty if there is none.
Path homeFolder();
/// Where things are kept unless a variable says otherwise. One that the system lacks has no root.
struct UsualFolders {
  Path settings;
  Path data;
  Path cache;
  Path temporary;
  Path ollamaService;
};
UsualFolders usualFolders();

/// Loads libcurl for good, if that has not been done. Null if it or the function is not there.
void* functionOfCurl(const char* name);

std::tm localTimeNow();

/// As a shell matches a whole name.
bool matchesGlob(const std::string& glob, const std::string& name);

/// Asks for the pages behind memory that is about to be filled, which is quicker than a fault for each.
void claimPages(void* memory, size_t bytes);

/// The allocator keeps what is freed for the thread that had asked for it, so models that come and go on
/// different threads add up.
void giveBackFreeMemory();

template <class Container>
void reserveAtOnce(Container& container, size_t count) {
  container.reserve(count);
  claimPages(container.data(), count * sizeof(*container.data()));
}

/// Asks for the bytes that a scan will read soon after these `Count`, since the processor stops fetching
/// ahead at the end of each page. They need not exist.
template <int64_t Count>
inline void fetchAhead(const void* bytes) {
  constexpr int64_t kDistance = 4096;
  constexpr int64_t kCacheLine = 64;
  for (int64_t line = 0; line < Count; line += kCacheLine)
    __builtin_prefetch(static_cast<const char*>(bytes) + kDistance + line, 0, 2);
}

}  // namespace loupe
