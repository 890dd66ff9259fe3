#include "model/io/folder.h"

#include <algorithm>

#include "model/tensor/limits.h"
#include "model/tensor/text.h"

namespace loupe {

std::vector<Path> listFolder(const Path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder.empty() ? "." : folder, error);
       !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    if (std::string name = entry->path().filename(); !name.starts_with('.')) names.push_back(std::move(name));
    if (std::ssize(names) == limits::kFolderEntries.most) break;
  }
  std::ranges::sort(names, naturalLess);
  std::vector<Path> paths(names.size());
  std::ranges::transform(names, paths.begin(), [&](const std::string& name) { return folder / name; });
  return paths;
}

}  // namespace loupe
