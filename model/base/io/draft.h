#pragma once

#include <string>

#include "model/base/io/interruption.h"
#include "model/base/io/repository.h"

namespace loupe {

/// A name that nothing else has.
std::string draftName();

/// An empty file that will take the place of another. Unless it does, it is removed.
class Draft {
public:
  /// It is no more public than the files that it is made from. Failures here and in `commit` throw
  /// std::system_error.
  Draft(Path target, std::vector<Path> originals);
  ~Draft();

  const Path& path() const { return path_; }
  /// A file that is replaced hands on its permissions, and its owner where the system allows that.
  void commit() const;

private:
  void restrictPermissions() const;

  Path target_;
  std::vector<Path> originals_;
  Path path_;
  RemovedOnSignal removal_{path_};
};

}  // namespace loupe
