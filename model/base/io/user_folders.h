#pragma once

#include "model/base/io/repository.h"

namespace loupe {

/// `below` the folder that the variable names, if it is set.
std::optional<Path> folderIn(const char* variable, const char* below = "");

/// Such as ~/.config.
Path userSettingsFolder();
/// Where programs keep what the user gave them, such as ~/.local/share.
Path userDataFolder();
/// What was installed with the running program, such as /usr/share/tensorloupe.
Path installedDataFolder();
/// For temporary files that may be large.
Path temporaryFolder();
/// Nothing if there is not even a home.
std::optional<Path> userCacheFolder();
/// That of the user, and that of Ollama's service, whose environment is not ours.
std::vector<Path> ollamaStores();

/// As huggingface_hub finds them. Nothing if there is not even a home.
std::optional<Path> huggingFaceHome();
std::optional<Path> huggingFaceCache();
std::optional<Path> huggingFaceTokenFile();

}  // namespace loupe
