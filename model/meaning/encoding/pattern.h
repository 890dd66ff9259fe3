#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct re_pattern_buffer;  // NOLINT(readability-identifier-naming): Oniguruma's name

namespace loupe {

/// A regular expression in Oniguruma's syntax, which is that of tokenizer.json. Any thread may use it.
class Pattern {
public:
  /// Throws an Error if it is faulty.
  explicit Pattern(std::string_view expression);
  /// One that matches just this text.
  static Pattern ofText(std::string_view text);

  /// Gives each match in turn, as a view of the text, which must be valid UTF-8. A match may be empty. Throws
  /// an Error if a search passes its limit.
  void forEachMatch(std::string_view text, const std::function<void(std::string_view)>& visit) const;
  std::string replaceAll(std::string_view text, std::string_view with) const;
  /// In `with`, \1 stands for the first group, and so on. Nothing if there is no match. The pattern must be
  /// one of our own, since its search has no limit.
  std::optional<std::string> replaceFirst(std::string_view text, std::string_view with) const;

private:
  std::shared_ptr<re_pattern_buffer> compiled_;
};

}  // namespace loupe
