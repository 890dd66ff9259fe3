#pragma once

#include <chrono>
#include <span>

#include "model/base/io/child_process.h"

namespace loupe {

/// Neither the child nor what it starts outlives this, whatever is thrown, and even if the program is killed.
class RunningChild {
public:
  enum class Stream : uint8_t { Output, Errors };

  explicit RunningChild(const ChildCommand& command);
  RunningChild(const RunningChild&) = delete;
  RunningChild& operator=(const RunningChild&) = delete;
  ~RunningChild();

  bool hasEnded() const;
  /// May return early, or with nothing to read.
  void awaitOutput(std::chrono::milliseconds patience) const;
  /// Never waits. Returns how many bytes there were.
  size_t read(Stream stream, std::span<char> out);
  /// Kills what is left of it. Its `lastError` is empty.
  ChildEnd end();

private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace loupe
