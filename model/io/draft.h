#pragma once

#include "model/io/removed_on_signal.h"
#include "model/io/repository.h"

namespace loupe {

/// An empty file that will take the place of another. Unless it does, it is removed.
class Draft {
public:
  /// Failures here and in `commit` throw std::system_error.
  explicit Draft(Path target);
  ~Draft();

  const Path& path() const { return path_; }
  /// A file that is replaced hands on its permissions, and its owner where the system allows that.
  void commit() const;

private:
  Path target_;
  Path path_;
  RemovedOnSignal removal_{path_};
};

}  // namespace loupe
