#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/families/transform.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace loupe {

/// Says which tensor another became, and how; or why it has no partner. One line of a map file:
///
///     PATTERN -> NAME [TRANSFORM ...]
///     PATTERN unpaired REASON
class Rule {
public:
  struct Match {
    std::string target;
    std::vector<Transform> transforms;
  };

  /// Throws an Error that says what is wrong with the line.
  explicit Rule(std::string_view line);

  /// The pattern must match the whole name.
  std::optional<Match> rename(std::string_view name, const HeadCounts& counts) const;
  std::optional<std::string> explain(std::string_view name) const;

private:
  std::shared_ptr<const re2::RE2> pattern_;
  std::string target_;
  std::vector<std::string> transforms_;
  std::string reason_;
};

using Rules = std::vector<Rule>;

/// By the first rule that has one. Head counts are taken as 0.
std::optional<Rule::Match> firstRenaming(const Rules& rules, std::string_view name);

/// Skips blank lines and comments, which start with '#'. An Error names the line.
Rules parseRules(std::string_view text);
/// The text of a map file.
std::string readRulesFile(const std::string& path);
/// The line that pairs just these two names.
std::string ruleForNames(std::string_view from, std::string_view to);

}  // namespace loupe
