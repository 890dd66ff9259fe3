#include "model/base/io/user_folders.h"

#include <re2/re2.h>
#include <cstdlib>

namespace loupe {
namespace {

/// As Python's os.path.expandvars gives it: $NAME and ${NAME} stay as they are if there is no such variable.
Path withVariablesExpanded(const Path& path) {
  static const re2::RE2 kVariable(R"((?s)(.*?)(\$(\w+)|\$\{([^}]*)\}))", re2::RE2::Latin1);
  const std::string text = path.string();
  re2::StringPiece rest(text);
  std::string expanded;
  for (std::string before, whole, bare, braced;
       re2::RE2::Consume(&rest, kVariable, &before, &whole, &bare, &braced);) {
    const char* value = std::getenv((bare + braced).c_str());
    expanded += before + (value ? value : whole);
  }
  return expanded.append(rest.data(), rest.size());
}

}  // namespace

std::optional<Path> folderIn(const char* variable, const char* below) {
  const char* value = std::getenv(variable);
  if (value == nullptr || *value == '\0') return std::nullopt;
  const std::string_view path = value;
  // No shell expands it in a service's or a desktop's settings, but huggingface_hub does.
  const char* home = path == "~" || path.starts_with("~/") ? std::getenv("HOME") : nullptr;
  return Path(home ? fmt::format("{}{}", home, path.substr(1)) : value) / below;
}

Path userDataFolder() {
  const auto data = folderIn("XDG_DATA_HOME");
  return data && data->is_absolute() ? *data : folderIn("HOME").value_or("/") / ".local/share";
}

Path installedDataFolder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/tensorloupe";
}

Path temporaryFolder() {
  // /tmp is often held in memory, which is what a temporary file is meant to spare.
  return folderIn("TMPDIR").value_or("/var/tmp");
}

std::optional<Path> userCacheFolder() {
  const auto cache = folderIn("XDG_CACHE_HOME");
  return cache && cache->is_absolute() ? cache : folderIn("HOME", ".cache");
}

std::vector<Path> ollamaStores() {
  std::vector<Path> stores;
  for (const auto& store : {folderIn("OLLAMA_MODELS"), folderIn("HOME", ".ollama/models")})
    if (store) stores.push_back(*store);
  stores.emplace_back("/usr/share/ollama/.ollama/models");
  return stores;
}

std::optional<Path> huggingFaceHome() {
  if (auto home = folderIn("HF_HOME")) return withVariablesExpanded(*home);
  if (auto home = folderIn("XDG_CACHE_HOME", "huggingface")) return withVariablesExpanded(*home);
  return folderIn("HOME", ".cache/huggingface");
}

std::optional<Path> huggingFaceTokenFile() {
  // `folderIn` ends the path with a slash.
  if (const auto named = folderIn("HF_TOKEN_PATH")) return withVariablesExpanded(named->parent_path());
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
