#include "model/base/io/path_rules.h"

#include <algorithm>

#include "model/base/text/text.h"

namespace loupe {
namespace {

bool startsWithDrive(std::string_view path) {
  const auto isLetter = [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
  };
  return path.size() >= 2 && isLetter(path[0]) && path[1] == ':';
}

/// In any folder, and whatever extension follows.
bool isNameOfDevice(std::string_view name) {
  const std::string stem = lowerCase(trimmed(name.substr(0, name.find('.'))));
  if (stem.starts_with("com") || stem.starts_with("lpt"))
    return stem.size() > 3 && isAmong(stem.substr(3), "0 1 2 3 4 5 6 7 8 9 ¹ ² ³");
  return !stem.empty() && isAmong(stem, "con prn aux nul conin$ conout$");
}

}  // namespace

std::string withSlashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  // The prefix of a long path is put back whenever the system gets it.
  if (path.starts_with("//?/UNC/")) return path.erase(2, std::string_view("?/UNC/").size());
  if (path.starts_with("//?/") && startsWithDrive(std::string_view(path).substr(4))) return path.substr(4);
  return path;
}

size_t lengthOfRoot(std::string_view path) {
  if (startsWithDrive(path)) return path.substr(2).starts_with('/') ? 3 : 2;
  if (!path.starts_with("//")) return path.starts_with('/') ? 1 : 0;
  const size_t afterServer = path.find('/', 2);
  const size_t afterShare =
      afterServer == std::string_view::npos ? afterServer : path.find('/', afterServer + 1);
  return afterShare == std::string_view::npos ? path.size() : afterShare + 1;
}

bool isOrdinaryName(std::string_view name) {
  using std::operator""sv;
  // Windows drops dots and spaces at the end, so that ".. " climbs.
  const bool isShortened = name != "." && name != ".." && (name.ends_with('.') || name.ends_with(' '));
  return name.find_first_of(":\\\0"sv) == std::string_view::npos && !isShortened && !isNameOfDevice(name);
}

}  // namespace loupe
