#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace loupe {

/// A change that is asked of a model. It is one flag of `tensorloupe-cli edit` with its value, so whatever
/// the window or a finding asks for can be done by a script too.
struct Edit {
  enum class Kind : uint8_t {
    Set,
    SetFile,
    Delete,
    TokenType,
    TokenizerFrom,
    Rename,
    Drop,
    Keep,
    Replace,
    Cast,
    Unpack,
    ResetPositions,
    Reindex
  };
  Kind kind = Kind::Set;
  std::string value;

  static Edit set(std::string_view key, std::string_view text);
  /// Without its dashes.
  const char* flag() const;
  bool operator==(const Edit&) const = default;
};
using Edits = std::vector<Edit>;

/// The words for a command line.
std::vector<std::string> argumentsOf(std::span<const Edit> edits);
/// A glob that matches just this name.
std::string globFor(std::string_view name);

}  // namespace loupe
