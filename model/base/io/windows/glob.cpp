// Windows has no fnmatch. This follows POSIX, so that a pattern selects the same names on every system.
#include <cctype>

#include "model/base/io/system.h"

namespace loupe {
namespace {

bool isInClass(std::string_view name, uint8_t letter) {
  using Test = int (*)(int);
  const std::initializer_list<std::pair<std::string_view, Test>> classes{
      {"alnum", std::isalnum}, {"alpha", std::isalpha}, {"blank", std::isblank}, {"cntrl", std::iscntrl},
      {"digit", std::isdigit}, {"graph", std::isgraph}, {"lower", std::islower}, {"print", std::isprint},
      {"punct", std::ispunct}, {"space", std::isspace}, {"upper", std::isupper}, {"xdigit", std::isxdigit}};
  for (const auto& [known, test] : classes)
    if (known == name) return test(letter) != 0;
  return false;
}

/// A backslash makes the next one plain.
uint8_t takeLetter(std::string_view& glob) {
  if (glob.size() > 1 && glob.front() == '\\') glob.remove_prefix(1);
  const char letter = glob.front();
  glob.remove_prefix(1);
  return letter;
}

/// Takes a set such as [!a-z_] from the front. Nothing, and it takes nothing, if the bracket is never closed.
std::optional<bool> takeSet(std::string_view& glob, uint8_t letter) {
  std::string_view rest = glob.substr(1);
  const bool isNegated = rest.starts_with('!') || rest.starts_with('^');
  if (isNegated) rest.remove_prefix(1);
  bool holds = false;
  for (bool isFirst = true; isFirst || !rest.starts_with(']'); isFirst = false) {
    if (rest.empty()) return std::nullopt;
    if (const size_t end = rest.find(":]", 2); rest.starts_with("[:") && end != std::string_view::npos) {
      holds = holds || isInClass(rest.substr(2, end - 2), letter);
      rest.remove_prefix(end + 2);
      continue;
    }
    const uint8_t least = takeLetter(rest);
    const bool isRange = rest.size() > 1 && rest.front() == '-' && rest[1] != ']';
    if (isRange) rest.remove_prefix(1);
    const uint8_t most = isRange ? takeLetter(rest) : least;
    holds = holds || (letter >= least && letter <= most);
  }
  glob = rest.substr(1);
  return holds != isNegated;
}

/// Takes what stands for one letter from the front, and tells whether it fits this one.
bool takeMatch(std::string_view& glob, uint8_t letter) {
  if (glob.empty() || glob == "\\") return false;
  if (glob.front() == '[')
    if (const std::optional<bool> holds = takeSet(glob, letter)) return *holds;
  const bool isAny = glob.front() == '?';
  return takeLetter(glob) == letter || isAny;
}

}  // namespace

bool matchesGlob(const std::string& glob, const std::string& name) {
  std::string_view rest = glob;
  // Only the last star ever needs to take more.
  std::optional<std::string_view> afterStar;
  size_t takenByStar = 0;
  for (size_t at = 0; at < name.size();) {
    if (rest.starts_with('*')) {
      rest.remove_prefix(1);
      afterStar = rest;
      takenByStar = at;
    } else if (takeMatch(rest, name[at])) {
      ++at;
    } else if (afterStar) {
      rest = *afterStar;
      at = ++takenByStar;
    } else {
      return false;
    }
  }
  return rest.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace loupe
