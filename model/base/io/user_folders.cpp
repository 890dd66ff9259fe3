#include "model/base/io/user_folders.h"

#include <re2/re2.h>

#include "model/base/io/system.h"

namespace loupe {
namespace {

/// As Python's os.path.expandvars gives it: a variable stays as it is if it is not set.
Path withVariablesExpanded(const Path& path) {
  static const re2::RE2 kVariable(fmt::format("(?s)(.*?)({})", patternOfVariables()), re2::RE2::Latin1);
  re2::StringPiece rest(path.string());
  std::string expanded;
  for (std::string before, variable; re2::RE2::Consume(&rest, kVariable, &before, &variable);) {
    std::string name = variable;
    std::erase_if(name,
                  [](char letter) { return std::string_view("${}%").find(letter) != std::string::npos; });
    expanded += before + environmentValue(name.c_str()).value_or(variable);
  }
  return expanded.append(rest.data(), rest.size());
}

std::optional<Path> belowHome(const char* below) {
  const Path home = homeFolder();
  return home.empty() ? std::nullopt : std::optional(home / below);
}

/// One of freedesktop.org's variables, which count only with a root.
std::optional<Path> folderOfUser(const char* variable, const Path& usual) {
  const Path named = folderIn(variable).value_or(Path());
  const Path& folder = named.hasRoot() ? named : usual;
  return folder.hasRoot() ? std::optional(folder) : std::nullopt;
}

}  // namespace

std::optional<Path> folderIn(const char* variable, const char* below) {
  const std::optional<std::string> value = environmentValue(variable);
  if (!value) return std::nullopt;
  const Path path = *value;
  // No shell expands it in a service's or a desktop's settings, but huggingface_hub does.
  const bool startsAtHome = path.parts().front() == "~" && !homeFolder().empty();
  return (startsAtHome ? Path(homeFolder().string() + value->substr(1)) : path) / below;
}

Path userSettingsFolder() {
  return folderOfUser("XDG_CONFIG_HOME", usualFolders().settings).value_or("/.config");
}

Path userDataFolder() {
  return folderOfUser("XDG_DATA_HOME", usualFolders().data).value_or("/.local/share");
}

Path installedDataFolder() {
  return pathOfProgram().parent().parent() / "share/tensorloupe";
}

Path temporaryFolder() {
  return folderIn("TMPDIR").value_or(usualFolders().temporary);
}

std::optional<Path> userCacheFolder() {
  return folderOfUser("XDG_CACHE_HOME", usualFolders().cache);
}

std::vector<Path> ollamaStores() {
  std::vector<Path> stores;
  for (const auto& store : {folderIn("OLLAMA_MODELS"), belowHome(".ollama/models")})
    if (store) stores.push_back(*store);
  if (const Path service = usualFolders().ollamaService; service.hasRoot()) stores.push_back(service);
  return stores;
}

std::optional<Path> huggingFaceHome() {
  if (auto home = folderIn("HF_HOME")) return withVariablesExpanded(*home);
  if (auto home = folderIn("XDG_CACHE_HOME", "huggingface")) return withVariablesExpanded(*home);
  return belowHome(".cache/huggingface");
}

std::optional<Path> huggingFaceTokenFile() {
  // `folderIn` ends the path with a slash.
  if (const auto named = folderIn("HF_TOKEN_PATH")) return withVariablesExpanded(named->parent());
  const auto home = huggingFaceHome();
  return home ? std::optional(*home / "token") : std::nullopt;
}

std::optional<Path> huggingFaceCache() {
  for (const char* variable : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"})
    if (auto cache = folderIn(variable)) return withVariablesExpanded(*cache);
  const auto home = huggingFaceHome();
  return home ? std::optional(*home / "hub") : std::nullopt;
}

}  // namespace loupe
