#include "model/families/rules.h"

#include <re2/re2.h>
#include <algorithm>

#include "model/io/repository.h"
#include "model/json/json_document.h"
#include "model/tensor/error.h"
#include "model/tensor/limits.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

using re2::RE2;

/// Words are split at spaces, except within double quotes, where two quotes stand for one.
std::vector<std::string> wordsOf(std::string_view line) {
  static const RE2 kWord(R"re(\s*(?:"((?:[^"]|"")*)"|(\S+)))re", RE2::Latin1);
  re2::StringPiece rest(line.data(), line.size());
  std::vector<std::string> words;
  for (std::string quoted, bare; RE2::Consume(&rest, kWord, &quoted, &bare);) {
    RE2::GlobalReplace(&quoted, "\"\"", "\"");
    // A comment may end a whole rule. Within a reason, "#12" is no comment.
    if (words.size() >= 3 && (bare == "#" || (bare.starts_with('#') && words[1] == "->"))) break;
    words.push_back(quoted + bare);
  }
  return words;
}

std::string asWord(std::string text) {
  if (!text.empty() && text.find_first_of(" \t\"#") == std::string::npos) return text;
  RE2::GlobalReplace(&text, "\"", "\"\"");
  return fmt::format("\"{}\"", text);
}

}  // namespace

Rule::Rule(std::string_view line) {
  const std::vector<std::string> words = wordsOf(line);
  const bool explains = words.size() >= 3 && lowerCase(words[1]) == "unpaired";
  if (!explains && (words.size() < 3 || words[1] != "->"))
    throw Error("write 'PATTERN -> NAME' or 'PATTERN unpaired REASON'");
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  pattern_ = std::make_shared<RE2>(words[0], options);
  if (!pattern_->ok()) throw Error("the pattern is not valid: {}", printable(pattern_->error(), 200));
  if (explains) {
    reason_ = printable(joined({words.begin() + 2, words.end()}, " "));
    return;
  }
  target_ = words[2];
  transforms_.assign(words.begin() + 3, words.end());
  for (const std::string& word : std::span(words).subspan(2))
    if (std::string fault; !pattern_->CheckRewriteString(word, &fault))
      throw Error("{}: {}", printable(word, 200), fault);
  for (std::string transform : transforms_) {
    RE2::GlobalReplace(&transform, R"(\\\d)", "0");
    Transform::parse(transform, {});
  }
}

std::optional<Rule::Match> Rule::rename(std::string_view name, const HeadCounts& counts) const {
  std::array<re2::StringPiece, 10> groups;
  const int count = std::min<int>(pattern_->NumberOfCapturingGroups() + 1, groups.size());
  if (!reason_.empty() ||
      !pattern_->Match({name.data(), name.size()}, 0, name.size(), RE2::ANCHOR_BOTH, groups.data(), count)) {
    return std::nullopt;
  }
  const auto filledIn = [&](const std::string& text) {
    std::string filled;
    pattern_->Rewrite(&filled, text, groups.data(), count);
    return filled;
  };
  Match match{filledIn(target_)};
  try {
    for (const std::string& transform : transforms_)
      match.transforms.push_back(Transform::parse(filledIn(transform), counts));
  } catch (const Error&) {
    return std::nullopt;  // a group that should have held a number did not
  }
  return match;
}

std::optional<std::string> Rule::explain(std::string_view name) const {
  return !reason_.empty() && RE2::FullMatch({name.data(), name.size()}, *pattern_) ? std::optional(reason_)
                                                                                   : std::nullopt;
}

std::optional<Rule::Match> firstRenaming(const Rules& rules, std::string_view name) {
  for (const Rule& rule : rules)
    if (auto match = rule.rename(name, {})) return match;
  return std::nullopt;
}

Rules parseRules(std::string_view text) {
  Rules rules;
  std::string lines(withoutByteOrderMark(text));
  RE2::GlobalReplace(&lines, RE2("\r\n?", RE2::Latin1), "\n");
  for (int number = 1; const std::string_view line : split(lines, '\n')) {
    try {
      if (!trimmed(line).empty() && !trimmed(line).starts_with('#')) rules.emplace_back(line);
      limits::kRules.enforce(rules.size());
    } catch (const Error& error) {
      throw Error("line {}: {}", number, error.what());
    }
    ++number;
  }
  return rules;
}

std::string readRulesFile(const std::string& path) {
  const ByteView file = localFiles().open(path)->viewAll();
  limits::kRuleBytes.enforce(file.bytes.size());
  if (asText(file.bytes).find('\0') != std::string_view::npos)
    throw Error("it is not UTF-8 text; save it as that");
  return std::string(withoutByteOrderMark(asText(file.bytes)));
}

std::string ruleForNames(std::string_view from, std::string_view to) {
  std::string target(to);
  RE2::GlobalReplace(&target, R"(\\)", R"(\\\\)");
  return fmt::format("{} -> {}", asWord(RE2::QuoteMeta({from.data(), from.size()})), asWord(target));
}

}  // namespace loupe
