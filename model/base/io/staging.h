#pragma once

#include <functional>
#include <list>
#include <span>
#include "model/base/io/draft.h"

namespace loupe {

/// A hidden folder where files are written before they take their places together. Nobody else can enter it,
/// and what is left in it is removed. Failures throw std::system_error.
class Staging {
public:
  /// For files that belong in `folder`. If there is no such folder yet, this one will become it.
  explicit Staging(Path folder);
  ~Staging();

  const Path& path() const { return path_; }
  /// Where to write a file. They are published in the order in which they were added. Each will be no more
  /// public than the files that it is made from, and the folders that those lie in.
  Path add(const std::string& name, std::vector<Path> originals);

  /// `findOlder` gives the files that have to go, of which the first makes the others a set and so goes
  /// first. It is asked once no other save can change the folder. If a move fails, or either function throws,
  /// all is put back.
  void publish(const std::function<std::vector<Path>()>& findOlder, const std::function<void()>& beforeMove);

private:
  struct Staged {
    Path name;
    std::vector<Path> originals;
  };
  struct Move {
    Path from;
    Path to;
  };

  /// `destination` is the folder that they will lie in.
  void restrictPermissions(const Path& destination) const;
  /// False if another save has made the folder meanwhile.
  bool becomeFolder(const std::function<void()>& beforeMove);
  std::vector<Move> movesReplacing(std::span<const Path> older) const;
  void moveAll(std::span<const Move> moves, const std::function<void()>& beforeMove);

  Path folder_;
  bool isNewFolder_;
  Path path_;
  /// Those that a new folder gets there.
  uint32_t usualPermissions_ = 0;
  std::list<RemovedOnSignal> removals_;
  std::vector<Staged> files_;
  /// Set while older files lie in it.
  bool mustStay_ = false;
};

}  // namespace loupe
