#include "model/meaning/families/rules.h"

#include <re2/re2.h>
#include <algorithm>
#include <mutex>
#include <numeric>

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/meaning/families/pattern_index.h"
#include "model/meaning/names/names.h"

namespace loupe {
namespace {

using re2::RE2;
using Verb = Rule::Verb;

constexpr auto kVerbs =
    std::to_array<std::string_view>({"->", "also", "as", "unpaired", "optional", "separate"});

RE2::Options patternOptions() {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  return options;
}

/// The text with the groups that the pattern takes from a name that it matches.
std::string rewritten(const RE2& pattern, const std::string& name, const std::string& text) {
  if (text.find('\\') == std::string::npos) return text;
  std::array<re2::StringPiece, 10> groups;
  const int count = std::min<int>(pattern.NumberOfCapturingGroups() + 1, groups.size());
  pattern.Match(name, 0, name.size(), RE2::ANCHOR_BOTH, groups.data(), count);
  std::string filled;
  pattern.Rewrite(&filled, text, groups.data(), count);
  return filled;
}

/// Nothing if a group that should hold a number does not.
std::optional<std::string> targetOf(const Rule& rule, const std::string& name, const Sizes& sizes) {
  try {
    return withSizesFilledIn(rewritten(*rule.pattern, name, rule.target), sizes);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// False if a group that should hold a number does not.
bool addTransforms(const Rule& rule, const std::string& name, const Sizes& sizes, Renaming& renaming) {
  const auto lookUp = [&](std::string_view size) {
    sizes.requireDefinition(size);
    return sizes.find(size, splitAtLayer(renaming.target).layer.value_or(0));
  };
  try {
    for (const std::string& text : rule.transforms)
      if (auto transform = Transform::parse(rewritten(*rule.pattern, name, text), lookUp))
        renaming.transforms.push_back(std::move(*transform));
      else
        renaming.leftOut.push_back(printable(text, 200));
  } catch (const Error&) {
    return false;
  }
  return true;
}

/// Writes out each choice that a pattern offers in brackets, and takes what is optional as absent.
void addSpellings(std::string pattern, std::vector<std::string>& spellings) {
  static const RE2 kChoice(R"(([^(]*)\((?:\?:)?([^()]*)\)(\??)(.*))");
  constexpr size_t kMostSpellings = 2000;
  std::string before, choices, isOptional, after;
  if (spellings.size() >= kMostSpellings) return;
  if (RE2::FullMatch(pattern, kChoice, &before, &choices, &isOptional, &after)) {
    for (const std::string_view choice : split(isOptional.empty() ? std::string_view(choices) : "", '|'))
      addSpellings(fmt::format("{}{}{}", before, choice, after), spellings);
    return;
  }
  std::erase(pattern, '\\');
  spellings.push_back(std::move(pattern));
}

}  // namespace

std::optional<Verb> Rule::verbOf(std::string_view word) {
  const auto* found = std::ranges::find(kVerbs, lowerCase(word));
  return found == kVerbs.end() ? std::nullopt : std::optional(static_cast<Verb>(found - kVerbs.begin()));
}

Rule Rule::from(std::span<const std::string> words, const Sizes& sizes) {
  Rule rule{verbOf(words[1]).value_or(Verb::Becomes), compiledPattern(words[0])};
  const auto rest = words.subspan(2);
  if (rule.verb >= Verb::Unpaired) {
    rule.reason = printable(joined({rest.begin(), rest.end()}, " "));
    return rule;
  }
  for (const std::string& word : rest)
    if (std::string fault; !rule.pattern->CheckRewriteString(word, &fault))
      throw Error("{}: {}", printable(word, 200), fault);
  if (rule.verb != Verb::Also) rule.target = rest.front();
  rule.transforms.assign(rest.begin() + (rule.verb == Verb::Also ? 0 : 1), rest.end());
  if (rule.verb == Verb::As && !rule.transforms.empty()) throw Error("'as' takes a name and no transforms");

  const auto withoutGroups = [](std::string text) {
    static const RE2 kGroup(R"(\\\d)");
    RE2::GlobalReplace(&text, kGroup, "0");
    return text;
  };
  withSizesFilledIn(withoutGroups(rule.target), sizes);
  for (const std::string& transform : rule.transforms) {
    Transform::parse(withoutGroups(transform),
                     [&](std::string_view size) { return sizes.requireDefinition(size); });
  }
  return rule;
}

/// It is made on first use, since most families are read only to see whether they apply.
struct Rules::Index {
  std::once_flag made;
  std::unique_ptr<const PatternIndex> patterns;

  std::vector<int> candidates(const std::vector<Rule>& rules, const std::string& name) {
    std::call_once(made, [&] {
      std::vector<const RE2*> all(rules.size());
      std::ranges::transform(rules, all.begin(), [](const Rule& rule) { return rule.pattern.get(); });
      patterns = std::make_unique<const PatternIndex>(std::move(all));
    });
    return patterns->matching(name);
  }
};

Rules::Rules(std::vector<Rule> rules) : rules_(std::move(rules)), index_(std::make_shared<Index>()) {}

std::vector<std::pair<const Rule*, std::string>> Rules::matching(std::string_view name,
                                                                 const Sizes* sizes) const {
  if (rules_.empty()) return {};
  std::map<const Rule*, std::string> found;
  const auto tryForms = [&](std::string_view wrapped) {
    for (const std::string& form : {std::string(wrapped), std::string(unwrapped(wrapped))}) {
      for (const int number : index_->candidates(rules_, form)) found.try_emplace(&rules_[number], form);
      if (form == unwrapped(wrapped)) break;
    }
  };
  tryForms(name);
  const auto alias = std::ranges::find(found, Verb::As, [](const auto& match) { return match.first->verb; });
  if (alias != found.end())
    if (const auto other = targetOf(*alias->first, alias->second, sizes ? *sizes : Sizes())) tryForms(*other);
  return {found.begin(), found.end()};
}

std::vector<Renaming> Rules::renamings(std::string_view name, const Sizes& sizes) const {
  const auto matches = matching(name, &sizes);
  std::vector<Renaming> found;
  for (const auto& [rule, form] : matches) {
    const auto target = rule->verb == Verb::Becomes ? targetOf(*rule, form, sizes) : std::nullopt;
    if (!target) continue;
    Renaming renaming{*target};
    const auto addEarlierSteps = [&](const auto& match) {
      return match.first->verb != Verb::Also || addTransforms(*match.first, match.second, sizes, renaming);
    };
    if (std::ranges::all_of(matches, addEarlierSteps) && addTransforms(*rule, form, sizes, renaming))
      found.push_back(std::move(renaming));
  }
  return found;
}

std::optional<Renaming> Rules::firstRenaming(std::string_view name, const Sizes& sizes) const {
  std::vector<Renaming> all = renamings(name, sizes);
  return all.empty() ? std::nullopt : std::optional(std::move(all.front()));
}

const Rule* Rules::find(Verb verb, std::string_view name) const {
  for (const auto& [rule, form] : matching(name, nullptr))
    if (rule->verb == verb) return rule;
  return nullptr;
}

const Rule* Rules::partOf(std::string_view name) const {
  for (const auto& [rule, form] : matching(name, nullptr))
    if (rule->verb >= Verb::Optional) return rule;
  return nullptr;
}

std::vector<std::string> Rules::likelyNames(int layer) const {
  static const RE2 kNumber(R"(\\d\+)");
  static const RE2 kWord(R"(\\w\+)");
  std::vector<std::string> names;
  for (const Rule& rule : rules_) {
    if (rule.verb != Verb::Becomes) continue;
    std::string pattern = rule.pattern->pattern();
    RE2::GlobalReplace(&pattern, kNumber, std::to_string(layer));
    RE2::GlobalReplace(&pattern, kWord, "weight");
    addSpellings(std::move(pattern), names);
  }
  return names;
}

std::shared_ptr<const RE2> compiledPattern(const std::string& text) {
  auto pattern = std::make_shared<const RE2>(text, patternOptions());
  if (!pattern->ok()) throw Error("the pattern is not valid: {}", printable(pattern->error(), 200));
  return pattern;
}

std::optional<std::string> withSizesFilledIn(std::string text, const Sizes& sizes) {
  for (size_t start = 0; (start = text.find("${", start)) != std::string::npos;) {
    const size_t end = text.find('}', start);
    if (end == std::string::npos) break;
    const auto value = sizes.evaluate(text.substr(start + 2, end - start - 2));
    if (!value || !value->word.empty()) return std::nullopt;
    text.replace(start, end + 1 - start, value->text());
  }
  return text;
}

}  // namespace loupe
