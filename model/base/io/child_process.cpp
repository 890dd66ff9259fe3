#include "model/base/io/child_process.h"

#include <array>

#include "model/base/io/running_child.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

/// Hands on a stream line by line. A long line is cut, so that no child can fill our memory.
class LineReader {
public:
  LineReader(RunningChild::Stream stream, std::function<void(std::string_view)> onLine)
      : stream_(stream), onLine_(std::move(onLine)) {}

  /// Returns whether there was anything to read.
  bool readSome(RunningChild& child) {
    constexpr size_t kLongestLine = 2000;
    std::array<char, 4096> bytes{};
    const size_t count = child.read(stream_, bytes);
    for (const char letter : std::span(bytes).first(count)) {
      if (letter == '\n') endLine();
      if (letter != '\n' && line_.size() < kLongestLine) line_ += letter;
    }
    return count > 0;
  }

  void endLine() {
    if (!trimmed(line_).empty() && onLine_) onLine_(trimmed(line_));
    line_.clear();
  }

private:
  RunningChild::Stream stream_;
  std::function<void(std::string_view)> onLine_;
  std::string line_;
};

}  // namespace

ChildEnd runChild(const ChildCommand& command, const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kPatience(20);
  RunningChild child(command);
  std::string lastError;
  std::array readers{
      LineReader(RunningChild::Stream::Output, command.onLine),
      LineReader(RunningChild::Stream::Errors, [&](std::string_view line) { lastError = line; })};
  while (!child.hasEnded()) {
    if (stop.stop_requested()) throw Cancelled();
    child.awaitOutput(kPatience);
    for (LineReader& reader : readers) reader.readSome(child);
  }
  ChildEnd end = child.end();
  for (LineReader& reader : readers) {
    while (reader.readSome(child)) {
    }
    reader.endLine();
  }
  end.lastError = std::move(lastError);
  return end;
}

}  // namespace loupe
