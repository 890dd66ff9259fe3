#pragma once

#include <functional>

namespace loupe {

/// Runs the task at once on a thread of the program's one pool. The pool grows if none is idle, so tasks may
/// wait for each other. False if the system allows no further thread. The task must not throw.
bool startOnPool(std::function<void()> task);

}  // namespace loupe
