#pragma once

#include <string>
#include <vector>

namespace loupe {

/// One path for each model in a folder and its subfolders, or `path` itself if it is no folder.
/// Throws an Error for a folder with none.
std::vector<std::string> findModels(const std::string& path);

}  // namespace loupe
