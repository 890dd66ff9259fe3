#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/meaning/families/sizes.h"
#include "model/meaning/families/transform.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace loupe {

/// A line of a map file that says what becomes of the tensors whose names match its pattern.
struct Rule {
  enum class Verb : uint8_t {
    Becomes,   ///< PATTERN -> NAME [TRANSFORM ...]
    Also,      ///< PATTERN also TRANSFORM ...
    As,        ///< PATTERN as NAME
    Unpaired,  ///< PATTERN unpaired REASON
    Optional,  ///< PATTERN optional REASON
    Separate,  ///< PATTERN separate REASON
  };

  Verb verb = Verb::Becomes;
  std::shared_ptr<const re2::RE2> pattern;
  std::string target;
  std::vector<std::string> transforms;
  std::string reason;

  static std::optional<Verb> verbOf(std::string_view word);
  /// The second word must be a verb. Throws an Error that says what is wrong with the others.
  static Rule from(std::span<const std::string> words, const Sizes& sizes);
};

/// Where a rule sends a tensor.
struct Renaming {
  std::string target;
  Transforms transforms;
  /// The transforms that are not among those, since the model does not state a size that they need.
  std::vector<std::string> leftOut;
};

/// Rules in order. A pattern must match a whole name, with or without its wrappers. Any thread may use it.
class Rules {
public:
  Rules() = default;
  explicit Rules(std::vector<Rule> rules);

  bool empty() const { return rules_.empty(); }
  /// One for each rule that matches.
  std::vector<Renaming> renamings(std::string_view name, const Sizes& sizes) const;
  std::optional<Renaming> firstRenaming(std::string_view name, const Sizes& sizes) const;
  /// The first rule with that verb that matches. Null if there is none.
  const Rule* find(Rule::Verb verb, std::string_view name) const;
  /// The first `optional` or `separate` rule that matches, which makes the tensor one of its part.
  const Rule* partOf(std::string_view name) const;
  /// Weights of a layer that the patterns would match, as far as their form tells.
  std::vector<std::string> likelyNames(int layer) const;

private:
  struct Index;

  /// Each rule that matches the name, in order, with the form of the name that it matches.
  std::vector<std::pair<const Rule*, std::string>> matching(std::string_view name, const Sizes* sizes) const;

  std::vector<Rule> rules_;
  std::shared_ptr<Index> index_;
};

/// Throws an Error that says why it is no regular expression.
std::shared_ptr<const re2::RE2> compiledPattern(const std::string& text);
/// Puts the value of each "${EXPRESSION}" in its place. Nothing if one is not known.
std::optional<std::string> withSizesFilledIn(std::string text, const Sizes& sizes);

}  // namespace loupe
