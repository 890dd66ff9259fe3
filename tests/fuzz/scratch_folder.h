#pragma once

#include <string_view>
#include <vector>

#include "model/base/io/path.h"

namespace loupe::test {

/// Where a fuzzer's input becomes files.
class ScratchFolder {
public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const Path& path() const { return path_; }
  Path write(std::string_view name, std::string_view bytes) const;
  /// Replaces all files by those in the text, where a line "==> NAME <==" starts each, as `tail -v` prints
  /// them. An empty one becomes the weights of a tiny Llama. Returns their paths in order.
  std::vector<Path> unpack(std::string_view text) const;

private:
  Path path_;
};

}  // namespace loupe::test
