#pragma once

#include <filesystem>
#include <vector>

namespace loupe {

using Path = std::filesystem::path;

/// In natural order, without hidden entries.
std::vector<Path> listFolder(const Path& folder);

}  // namespace loupe
