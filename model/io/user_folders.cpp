#include "model/io/user_folders.h"

#include <cstdlib>

namespace loupe {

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
  if (auto home = folderIn("HF_HOME")) return home;
  if (auto home = folderIn("XDG_CACHE_HOME", "huggingface")) return home;
  return folderIn("HOME", ".cache/huggingface");
}

std::optional<Path> huggingFaceCache() {
  for (const char* variable : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"})
    if (auto cache = folderIn(variable)) return cache;
  const auto home = huggingFaceHome();
  return home ? std::optional(*home / "hub") : std::nullopt;
}

}  // namespace loupe
