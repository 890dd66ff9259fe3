#pragma once

#include <map>

#include "model/base/io/repository.h"

namespace loupe {

/// Remembers how files were, or that they were absent, to tell later whether they still are.
class FileWatch {
public:
  explicit FileWatch(const Repository& repository) : repository_(repository) {}

  /// Call it before reading the file.
  void add(const Path& path) { stamps_.emplace(path, repository_.stamp(path)); }
  /// Adds the files of a folder that `isWanted`, and looks out for further ones.
  void addFolder(const Path& folder, bool (*isWanted)(const Path&));
  std::vector<Path> paths() const;
  /// Throws FileChanged, with the name of a file that has changed, come or gone.
  void verifyUnchanged() const;

private:
  std::vector<Path> wantedFiles() const;

  const Repository& repository_;
  std::map<Path, std::optional<FileStamp>> stamps_;
  Path folder_;
  bool (*isWanted_)(const Path&) = nullptr;
};

}  // namespace loupe
