#include "model/base/io/folders.h"

#include <algorithm>

#include "model/base/io/repository.h"

namespace loupe {

std::error_code makeFolders(const Path& path) {
  if (const auto stamp = FileStamp::of(path))
    return stamp->isFolder ? std::error_code() : make_error_code(std::errc::not_a_directory);
  if (path.isBelowRoot() && path.hasParent())
    if (const std::error_code failure = makeFolders(path.parent())) return failure;
  const std::error_code failure = makeFolder(path);
  // Another program may have been quicker.
  return localFiles().isFolder(path) ? std::error_code() : failure;
}

bool isEmptyFolder(const Path& path) {
  bool isEmpty = localFiles().isFolder(path);
  forEachNameIn(path, [&](const std::string& /*name*/) {
    isEmpty = false;
    return false;
  });
  return isEmpty;
}

bool isSameFolder(const Path& a, const Path& b) {
  const auto first = FileStamp::of(Path(".") / a);
  const auto second = FileStamp::of(Path(".") / b);
  return first && second && first->isOfSameFileAs(*second);
}

bool liesWithin(const Path& inner, const Path& folder) {
  return std::ranges::any_of(foldersUpFrom(inner),
                             [&](const Path& each) { return isSameFolder(each, folder); });
}

std::vector<Path> foldersUpFrom(const Path& folder) {
  std::vector<Path> folders{resolvedPath(folder)};
  while (folders.back().isBelowRoot()) folders.push_back(folders.back().parent());
  return folders;
}

}  // namespace loupe
