#include "model/base/io/folders.h"

#include <algorithm>

namespace loupe {

bool isSameFolder(const Path& a, const Path& b) {
  std::error_code absent;
  return std::filesystem::equivalent(Path(".") / a, Path(".") / b, absent);
}

bool liesWithin(const Path& inner, const Path& folder) {
  return std::ranges::any_of(foldersUpFrom(inner),
                             [&](const Path& each) { return isSameFolder(each, folder); });
}

std::vector<Path> foldersUpFrom(const Path& folder) {
  std::vector<Path> folders{localFiles().resolved(folder)};
  while (folders.back().has_relative_path()) folders.push_back(folders.back().parent_path());
  return folders;
}

}  // namespace loupe
