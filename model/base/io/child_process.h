#pragma once

#include <functional>
#include <stop_token>

#include "model/base/io/repository.h"

namespace loupe {

struct ChildCommand {
  /// The program's path, and then its arguments. No shell sees them.
  std::vector<std::string> words;
  /// Where it runs.
  Path folder;
  /// Gets each line that it prints, as it comes.
  std::function<void(std::string_view)> onLine;
};

/// How a child process has ended.
struct ChildEnd {
  enum class Kind : uint8_t { Succeeded, Failed, Crashed, Killed };

  Kind kind = Kind::Succeeded;
  /// The system's words for it: "exit code 3", "segmentation fault".
  std::string status;
  /// The last line with any text that it wrote to its error stream.
  std::string lastError;
};

/// Waits for it to end. It is killed if this program ends, or if a stop is asked for, which throws Cancelled.
ChildEnd runChild(const ChildCommand& command, const std::stop_token& stop);

/// A folder for this user alone. It goes with all that it holds, even if the program is killed.
class ScratchFolder {
public:
  explicit ScratchFolder(const Path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const Path& path() const { return path_; }

private:
  Path path_;
  /// A process that removes the folder once a pipe from here is closed, as the program's end closes it.
  struct Cleaner;
  std::unique_ptr<Cleaner> cleaner_;
};

}  // namespace loupe
