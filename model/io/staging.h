#pragma once

#include <functional>
#include <list>
#include <span>
#include "model/io/draft.h"

namespace loupe {

/// A hidden folder where files are written before they take their places together. What is left in it is
/// removed. Failures throw std::system_error.
class Staging {
public:
  /// For files that belong in `folder`. If there is no such folder yet, this one will become it.
  explicit Staging(Path folder);
  ~Staging();

  const Path& path() const { return path_; }
  /// Where to write a file. They are published in the order in which they were added.
  Path add(const std::string& name);
  /// Also removes the `older` files, of which the first makes the others a set and so goes first. If a move
  /// fails, or `beforeMove` throws, all is put back.
  void publish(std::span<const Path> older, const std::function<void()>& beforeMove);

private:
  Path folder_;
  bool isNewFolder_;
  Path path_;
  std::list<RemovedOnSignal> removals_;
  std::vector<std::string> names_;
  /// Set while older files lie in it.
  bool mustStay_ = false;
};

}  // namespace loupe
