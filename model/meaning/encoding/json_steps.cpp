#include "model/meaning/encoding/json_steps.h"

#include <algorithm>
#include <map>

#include "model/base/facts/facts.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/base/text/unicode.h"

namespace loupe {
namespace {

[[noreturn]] void refuseStep(std::string_view kind, const JsonTree& step) {
  throw UnknownTokenizer("tokenizer.json has a {} of the type '{}', which is not known here", kind,
                         printable(step["type"].text(), 50));
}

/// It is given as {"String": ...} or {"Regex": ...}.
Pattern patternIn(const JsonTree& stated) {
  const std::string_view expression = stated["Regex"].text();
  return expression.empty() ? Pattern::ofText(stated["String"].text()) : Pattern(expression);
}

std::string fromBase64(std::string_view text) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  uint32_t bits = 0;
  int bitCount = 0;
  for (const char digit : text.substr(0, text.find_last_not_of('=') + 1)) {
    const size_t value = kDigits.find(digit);
    if (value == std::string_view::npos) throw Error("the map of characters in tokenizer.json is not base64");
    bits = bits << 6 | static_cast<uint32_t>(value);
    bitCount += 6;
    if (bitCount < 8) continue;
    bitCount -= 8;
    bytes += static_cast<char>(bits >> bitCount);
  }
  return bytes;
}

Normaliser replacing(const Pattern& pattern, std::string_view with) {
  return
      [pattern, with = std::string(with)](std::string_view text) { return pattern.replaceAll(text, with); };
}

Normaliser stripping(const JsonTree& step) {
  return [left = flagOr(step["strip_left"], true),
          right = flagOr(step["strip_right"], true)](std::string_view text) {
    while (left && !text.empty() && isWhiteSpace(firstCharacter(text).code))
      text.remove_prefix(firstCharacter(text).bytes.size());
    while (right && !text.empty() && isWhiteSpace(lastCharacter(text).code))
      text.remove_suffix(lastCharacter(text).bytes.size());
    return std::string(text);
  };
}

Normaliser cleaningForTranslation() {
  const Pattern dropped(R"([\x{1}-\x{8}\x{B}\x{E}-\x{1F}\x{7F}\x{8F}\x{9F}])");
  const Pattern spaces(R"([\t\n\f\r\x{1680}\x{200B}-\x{200F}\x{2028}\x{2029}\x{2581}\x{FEFF}\x{FFFD}])");
  return [=](std::string_view text) { return spaces.replaceAll(dropped.replaceAll(text, ""), " "); };
}

Normaliser normaliserOf(const JsonTree& step) {
  static const std::map<std::string_view, NormalForm> kForms{{"NFC", NormalForm::Nfc},
                                                             {"NFD", NormalForm::Nfd},
                                                             {"NFKC", NormalForm::Nfkc},
                                                             {"NFKD", NormalForm::Nfkd}};
  const std::string_view type = step["type"].text();
  if (kForms.contains(type))
    return [form = kForms.at(type)](std::string_view text) { return normalised(text, form); };
  if (type == "Lowercase") return lowerCharacters;
  if (type == "ByteLevel") return withStandIns;
  if (type == "Strip") return stripping(step);
  if (type == "StripAccents") return replacing(Pattern(R"(\p{M})"), "");
  if (type == "Nmt") return cleaningForTranslation();
  if (type == "Replace") return replacing(patternIn(step["pattern"]), step["content"].text());
  if (type == "Precompiled") return mapGraphemes(CharacterMap(characterMapIn(step)));
  if (type == "Prepend")
    return [prefix = std::string(step["prepend"].text())](std::string_view text) {
      return text.empty() ? "" : prefix + std::string(text);
    };
  if (type != "BertNormalizer") refuseStep("normalizer", step);
  const bool lowers = flagOr(step["lowercase"], true);
  return normaliseForBert({flagOr(step["clean_text"], true), flagOr(step["handle_chinese_chars"], true),
                           flagOr(step["strip_accents"], lowers), lowers});
}

Delimiters delimitersIn(const JsonTree& step) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"});
  const std::string_view name = step["behavior"].text();
  const auto* const found = std::ranges::find(kNames, name.empty() ? "Isolated" : name);
  if (found == kNames.end())
    throw UnknownTokenizer("the behavior '{}' in tokenizer.json is not known here", printable(name, 50));
  return static_cast<Delimiters>(found - kNames.begin());
}

void addByteLevel(const JsonTree& step, std::vector<Splitter>& steps) {
  if (flagOr(step["add_prefix_space"], true))
    steps.push_back(
        rewrite([](const Word& word) { return word.text.starts_with(' ') ? word.text : " " + word.text; }));
  if (flagOr(step["use_regex"], true))
    steps.push_back(
        splitAt(Pattern(facts("pre_tokenizers", "patterns").rowOf("gpt2").back()), Delimiters::Isolated));
  steps.push_back(rewrite([](const Word& word) { return withStandIns(word.text); }));
}

void addMetaspace(const JsonTree& step, std::vector<Splitter>& steps) {
  const std::string mark(step["replacement"].text());
  if (countCharacters(mark) != 1)
    throw Error("the replacement of Metaspace in tokenizer.json is not one character");
  const std::string scheme(flagOr(step["add_prefix_space"], true) ? step["prepend_scheme"].text() : "never");
  steps.push_back(rewrite([mark, scheme](const Word& word) {
    const std::string marked = withSpacesAs(mark, word.text);
    const bool wantsMark = scheme == "first" ? word.startsText : scheme != "never";
    return wantsMark && !marked.starts_with(mark) ? mark + marked : marked;
  }));
  if (flagOr(step["split"], true))
    steps.push_back(splitAt(Pattern::ofText(mark), Delimiters::MergedWithNext));
}

Splitter splitterOf(const JsonTree& step) {
  const std::string_view type = step["type"].text();
  if (type == "Split")
    return (flagOr(step["invert"], false) ? splitBetween : splitAt)(patternIn(step["pattern"]),
                                                                    delimitersIn(step));
  if (type == "WhitespaceSplit") return splitAt(Pattern(R"(\s+)"), Delimiters::Removed);
  if (type == "Punctuation") return splitAt(Pattern(kBertPunctuation), delimitersIn(step));
  if (type == "CharDelimiterSplit")
    return splitAt(Pattern::ofText(step["delimiter"].text()), Delimiters::Removed);
  if (type == "Digits")
    return splitAt(Pattern(flagOr(step["individual_digits"], false) ? R"(\p{N})" : R"(\p{N}+)"),
                   Delimiters::Isolated);
  if (type == "FixedLength")
    return splitAt(Pattern(fmt::format("(?m:.){{1,{}}}", statedWhole(step["length"].value).value_or(5))),
                   Delimiters::Isolated);
  if (type != "Whitespace") refuseStep("pre_tokenizer", step);
  // This step uses Rust's own expressions, whose \w is not Oniguruma's.
  constexpr std::string_view kInWord = R"(\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200C}\x{200D})";
  return splitBetween(Pattern(fmt::format(R"([{0}]+|[^{0}\s]+)", kInWord)), Delimiters::Removed);
}

}  // namespace

void addNormalisers(const JsonTree& normalizer, std::vector<Normaliser>& steps) {
  limits::kTokenizerSteps.enforce(steps.size());
  if (normalizer["type"].text() == "Sequence")
    for (const JsonTree& step : normalizer["normalizers"].items) addNormalisers(step, steps);
  else if (!normalizer.items.empty())
    steps.push_back(normaliserOf(normalizer));
}

void addSplitters(const JsonTree& preTokenizer, std::vector<Splitter>& steps) {
  limits::kTokenizerSteps.enforce(steps.size());
  const std::string_view type = preTokenizer["type"].text();
  if (type == "Sequence")
    for (const JsonTree& step : preTokenizer["pretokenizers"].items) addSplitters(step, steps);
  else if (type == "ByteLevel")
    addByteLevel(preTokenizer, steps);
  else if (type == "Metaspace")
    addMetaspace(preTokenizer, steps);
  else if (type == "BertPreTokenizer")
    addBertSplitters(steps);
  else if (!preTokenizer.items.empty())
    steps.push_back(splitterOf(preTokenizer));
}

std::string characterMapIn(const JsonTree& normalizer) {
  for (const JsonTree& step : normalizer["normalizers"].items)
    if (std::string map = characterMapIn(step); !map.empty()) return map;
  return fromBase64(normalizer["precompiled_charsmap"].text());
}

void addBertSplitters(std::vector<Splitter>& steps) {
  steps.push_back(splitAt(Pattern(R"(\s+)"), Delimiters::Removed));
  steps.push_back(splitAt(Pattern(kBertPunctuation), Delimiters::Isolated));
}

bool flagOr(const JsonTree& node, bool otherwise) {
  return statedFlag(node.value).value_or(otherwise);
}

}  // namespace loupe
