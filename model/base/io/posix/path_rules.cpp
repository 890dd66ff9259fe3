#include "model/base/io/path_rules.h"

namespace loupe {

std::string withSlashes(std::string path) {
  return path;
}

size_t lengthOfRoot(std::string_view path) {
  return path.starts_with('/') ? 1 : 0;
}

bool isOrdinaryName(std::string_view name) {
  return name.find('\0') == std::string_view::npos;
}

}  // namespace loupe
