#include "model/base/io/system.h"

#include <algorithm>
#include <bit>

#include "model/base/io/windows/win32.h"

namespace loupe {

int availableCores() {
  static const int cores = [] {
    DWORD_PTR allowed = 0;
    DWORD_PTR all = 0;
    ::GetProcessAffinityMask(::GetCurrentProcess(), &allowed, &all);
    // A mask has room for only one group of 64.
    const int count = allowed != all ? std::popcount(allowed)
                                     : static_cast<int>(::GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
    return std::max(1, count);
  }();
  return cores;
}

void moveToAnotherCore(std::jthread& /*thread*/) {}

std::optional<int64_t> availableMemoryBytes() {
  MEMORYSTATUSEX memory{.dwLength = sizeof(MEMORYSTATUSEX)};
  return ::GlobalMemoryStatusEx(&memory) ? std::optional<int64_t>(memory.ullAvailPhys) : std::nullopt;
}

void letOthersComeToFront() {
  // To link to it would slow the start of the command line, which has no other use for its library.
  void* allow =
      reinterpret_cast<void*>(::GetProcAddress(::GetModuleHandleW(L"user32"), "AllowSetForegroundWindow"));
  if (allow) reinterpret_cast<decltype(&::AllowSetForegroundWindow)>(allow)(ASFW_ANY);
}

void surviveFileSizeLimit() {}

std::optional<std::string> environmentValue(const char* name) {
  const std::wstring wideName = toUtf16(name);
  const std::wstring value = textFrom(
      [&](wchar_t* text, DWORD size) { return ::GetEnvironmentVariableW(wideName.c_str(), text, size); });
  return value.empty() ? std::nullopt : std::optional(toUtf8(value));
}

std::string_view patternOfVariables() {
  return R"(\$\w+|\$\{[^}]*\}|%[^%]+%)";
}

Path pathOfProgram() {
  return toUtf8(
      textFrom([](wchar_t* text, DWORD size) { return ::GetModuleFileNameW(nullptr, text, size); }));
}

std::string_view endingOfPrograms() {
  return ".exe";
}

// Python and Ollama go by this too, even where HOME is set.
Path homeFolder() {
  return environmentValue("USERPROFILE").value_or("");
}

UsualFolders usualFolders() {
  const Path local = environmentValue("LOCALAPPDATA").value_or("");
  return {
      .settings = local,
      .data = local,
      .cache = local,
      .temporary = toUtf8(textFrom([](wchar_t* text, DWORD size) { return ::GetTempPathW(size, text); }))};
}

void* functionOfCurl(const char* name) {
  static const HMODULE kLoaded = [] {
    // Never from the current folder, which may be a download's.
    ::SetDllDirectoryW(L"");
    return ::LoadLibraryW(toUtf16(LOUPE_CURL_LIBRARY).c_str());
  }();
  return kLoaded ? reinterpret_cast<void*>(::GetProcAddress(kLoaded, name)) : nullptr;
}

std::tm localTimeNow() {
  const std::time_t seconds = std::time(nullptr);
  std::tm now{};
  localtime_s(&now, &seconds);
  return now;
}

void giveBackFreeMemory() {}

void claimPages(void* /*memory*/, size_t /*bytes*/) {}

}  // namespace loupe
