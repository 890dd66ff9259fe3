#include "model/base/io/system.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <unistd.h>
#include <csignal>
#include <cstdlib>
#include <ios>

#include "model/base/text/quoting.h"

namespace loupe {

std::vector<std::string> argumentsOfProgram(int count, char** words) {
  return {words, words + count};
}

std::string shellCommand(const std::vector<std::string>& words) {
  return commandForBash(words);
}

void prepareStandardStreams() {
  std::ios::sync_with_stdio(false);
}

bool isErrorStreamATerminal() {
  return ::isatty(STDERR_FILENO) == 1;
}

void letOthersComeToFront() {}

void surviveFileSizeLimit() {
  std::signal(SIGXFSZ, SIG_IGN);
}

std::optional<std::string> environmentValue(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

void* functionOfCurl(const char* name) {
  void* loaded = ::dlopen(LOUPE_CURL_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
  return loaded ? ::dlsym(loaded, name) : nullptr;
}

std::tm localTimeNow() {
  const std::time_t seconds = std::time(nullptr);
  std::tm now{};
  localtime_r(&seconds, &now);
  return now;
}

bool matchesGlob(const std::string& glob, const std::string& name) {
  return ::fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

Path homeFolder() {
  return environmentValue("HOME").value_or("");
}

UsualFolders usualFolders() {
  const Path home = homeFolder();
  return {.settings = home / ".config",
          .data = home / ".local/share",
          .cache = home / ".cache",
          // /tmp is often held in memory, which is what a temporary file is meant to spare.
          .temporary = "/var/tmp",
          .ollamaService = "/usr/share/ollama/.ollama/models"};
}

std::string_view endingOfPrograms() {
  return "";
}

std::string_view patternOfVariables() {
  return R"(\$\w+|\$\{[^}]*\})";
}

}  // namespace loupe
