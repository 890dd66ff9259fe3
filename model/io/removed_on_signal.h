#pragma once

#include <string>

namespace loupe {

/// While it lives, a signal that ends the program, such as Ctrl+C's, first removes a file or an empty folder.
/// The newest go first.
class RemovedOnSignal {
public:
  explicit RemovedOnSignal(const std::string& path);
  RemovedOnSignal(const RemovedOnSignal&) = delete;
  RemovedOnSignal& operator=(const RemovedOnSignal&) = delete;
  ~RemovedOnSignal();

  struct Entry;

private:
  Entry* entry_;
};

}  // namespace loupe
