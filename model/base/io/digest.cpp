#include "model/base/io/digest.h"

#include <fmt/ranges.h>

namespace loupe {

void Digest::startGitBlob(int64_t size) {
  add(asBytes("blob " + std::to_string(size) + '\0'));
}

std::string Digest::finish() {
  return fmt::format("{:02x}", fmt::join(finishBytes(), ""));
}

}  // namespace loupe
