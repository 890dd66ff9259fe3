#pragma once

#include "model/base/io/path.h"

/// What happens when Ctrl+C, a closed terminal or another signal ends the program.
namespace loupe {

/// While it lives, a signal that ends the program first removes a file or an empty folder. The newest go
/// first.
class RemovedOnSignal {
public:
  explicit RemovedOnSignal(const Path& path);
  RemovedOnSignal(const RemovedOnSignal&) = delete;
  RemovedOnSignal& operator=(const RemovedOnSignal&) = delete;
  ~RemovedOnSignal();

  struct Entry;

private:
  Entry* entry_;
};

/// While it lives, those signals wait.
class SignalsHeld {
public:
  SignalsHeld();
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld();
};

}  // namespace loupe
