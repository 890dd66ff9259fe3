#pragma once

#include "model/base/io/draft.h"

namespace loupe {

/// While it lives, no other save moves files into or out of the folder. The system ends the lock of a program
/// that is killed.
class FolderLock {
public:
  /// Waits for another save's moves, and throws an Error if they do not end.
  explicit FolderLock(const Path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

private:
  bool tryToLock();

  /// Otherwise Ctrl+C would leave the lock's file behind.
  SignalsHeld held_;
  Path path_;
  Descriptor descriptor_;
};

}  // namespace loupe
