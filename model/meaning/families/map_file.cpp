#include "model/meaning/families/map_file.h"

#include <re2/re2.h>
#include <algorithm>

#include "model/base/io/repository.h"
#include "model/base/json/json_document.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/meaning/families/family_files.h"

namespace loupe {
namespace {

using re2::RE2;
using LineWords = std::span<const std::string>;

/// In the order of Definition::Kind.
constexpr auto kDefinitionWords = std::to_array<std::string_view>({"size", "setting", "remark", "value"});

bool isRule(LineWords words) {
  return words.size() >= 2 && Rule::verbOf(words[1]);
}

std::string restOf(LineWords words, size_t first) {
  return printable(joined({words.begin() + std::min(first, words.size()), words.end()}, " "));
}

void requireForm(LineWords words, size_t fewest, std::string_view form) {
  if (words.size() < fewest) throw Error("write '{} {}'", words.front(), form);
}

/// The word that was meant as a keyword or as a rule's verb. Null if none was.
const std::string* misspeltWordIn(LineWords words) {
  static const RE2 kPlainWord("[A-Za-z_]+");
  static const RE2 kLikeVerb("(?:unp|opt|sep|als)[a-z]*");
  if (words.size() < 2 || isRule(words)) return nullptr;
  const bool mayHaveVerb = words.size() > 2 && RE2::FullMatch(words[1], kPlainWord);
  if (mayHaveVerb && RE2::FullMatch(words[1], kLikeVerb)) return &words[1];
  // A pattern nearly always has a dot or a bracket.
  if (RE2::FullMatch(words[0], kPlainWord)) return words.data();
  return mayHaveVerb ? &words[1] : nullptr;
}

[[noreturn]] void refuseLine(LineWords words) {
  constexpr std::string_view kForms = "'PATTERN -> NAME' or 'PATTERN unpaired REASON'";
  if (const std::string* word = misspeltWordIn(words))
    throw Error("'{}' is no keyword; for a rule, write {}", printable(*word, 50), kForms);
  throw Error("write {}", kForms);
}

std::string checkedExpression(std::string text) {
  if (text != "-" && text != "=") evaluate(text, [](std::string_view /*name*/) { return std::nullopt; });
  return text;
}

struct MapText {
  std::string text;
  bool isBuiltIn = false;
  /// Set for a file in the user's folder of families.
  std::string path;
};

MapText textOf(const FamilyFile& file) {
  return {file.read(), file.isBuiltIn(), file.path};
}

MapText textUsing(std::string_view builtInNames) {
  return {.text = fmt::format("use {}", builtInNames), .isBuiltIn = true};
}

/// Reads in two passes, since a rule may use a size that a later line defines.
class MapReader {
public:
  MapReader(const Sizes& known, LineWords names) : family_{.sizes = known}, names_(names) {}

  Family read(std::span<const MapText> texts) {
    // Any file may use the sizes that every family has.
    if (family_.sizes.definitions.empty()) readDefinitions(textOf(fileToUse("sizes")), "sizes");
    ownDefinitions_ = lines_ = 0;
    for (const MapText& text : texts) readDefinitions(text, "");
    std::vector<Rule> rules;
    for (const PendingRule& line : pending_) atPlace(line.place, [&] { addRule(line, rules); });
    for (const auto& line : shapeLines_) atPlace(line.first, [&] { checkAxes(line.second); });
    family_.rules = Rules(std::move(rules));
    return std::move(family_);
  }

private:
  struct PendingRule {
    std::string place;
    std::vector<std::string> words;
    bool applies;
  };

  static void atPlace(const std::string& place, const std::function<void()>& read) {
    try {
      read();
    } catch (const Error& error) {
      throw Error("{}: {}", place, error.what());
    }
  }

  /// `title` names the file in errors, unless it is the one that was asked for.
  void readDefinitions(const MapText& file, const std::string& title) {
    const std::string ofFile = title.empty() ? "" : " of " + printable(title, 100);
    openFiles_.push_back(&file);
    for (int number = 0; const std::string& line : linesOfMap(file.text)) {
      ++number;
      if (trimmed(line).empty() || trimmed(line).starts_with('#')) continue;
      const std::string place = fmt::format("line {}{}", number, ofFile);
      atPlace(place, [&] {
        limits::kRules.enforce(++lines_);
        readLine(wordsOfLine(line), place);
      });
    }
    openFiles_.pop_back();
  }

  /// A user's file takes the user's own first. By its own name it means the built-in one that it extends.
  FamilyFile fileToUse(const std::string& name) const {
    const bool isForUser = !openFiles_.empty() && !openFiles_.back()->isBuiltIn;
    const std::optional<FamilyFile> own = isForUser ? userFileNamed(name) : std::nullopt;
    const bool isOpen = own && std::ranges::count(openFiles_, own->path, &MapText::path) > 0;
    if (own && !isOpen) return *own;
    if (const std::optional<FamilyFile> builtIn = builtInFileNamed(name)) return *builtIn;
    if (own) return *own;
    throw Error("there is no part or family '{}' to use", printable(name, 100));
  }

  void use(LineWords names, bool applies) {
    for (const std::string& name : names) {
      const FamilyFile file = fileToUse(lowerCase(name));
      if (applies && used_.insert(file.isBuiltIn() ? file.name : file.path).second)
        readDefinitions(textOf(file), name);
    }
  }

  /// A file that is only used claims no model for the one that uses it.
  void claimNames(LineWords words) {
    const bool isOfThisFormat = words.front() == (family_.sizes.gguf ? "architecture" : "model_types");
    if (isOfThisFormat && openFiles_.size() == 1)
      std::ranges::transform(words.subspan(1), std::back_inserter(family_.claimedNames), lowerCase);
  }

  void readLine(LineWords words, const std::string& place) {
    bool applies = true;
    for (; startsWithCondition(words); words = words.subspan(2))
      applies = holds(words[1]) == (words.front() == "if") && applies;
    if (isRule(words) && words.size() > 2)
      return pending_.push_back({place, {words.begin(), words.end()}, applies});
    if (words.size() < 2 || isRule(words)) refuseLine(words);

    const std::string& keyword = words.front();
    if (keyword == "use") {
      use(words.subspan(1), applies);
    } else if (std::ranges::count(kDefinitionWords, keyword) > 0) {
      define(words, applies);
    } else if (isAmong(keyword, "first last")) {
      defineByNames(words, applies);
    } else if (isAmong(keyword, "architecture model_types")) {
      if (applies) claimNames(words);
    } else if (!isAmong(keyword, "clues called")) {
      // A line that does not apply is still read, so that its mistakes show.
      Family unused;
      describe(words, applies ? family_ : unused);
      if (keyword == "shape") shapeLines_.emplace_back(place, std::vector(words.begin() + 2, words.end()));
      if (keyword == "axis")
        shapeLines_.emplace_back(place, std::vector(words.begin() + 2, words.begin() + 4));
    }
  }

  /// "NAME" holds if that is stated and is not 0, and "NAME=a|b" if it is one of those.
  bool holds(std::string_view condition) const {
    const size_t sign = condition.find('=');
    const auto value = family_.sizes.evaluate(condition.substr(0, sign));
    if (!value || sign == std::string_view::npos) return value && value->text() != "0";
    const std::string choices = lowerCase(condition.substr(sign + 1));
    return std::ranges::count(split(choices, '|'), value->text()) > 0;
  }

  void define(LineWords words, bool applies) {
    requireForm(words, 4, "NAME IN_CONFIG IN_GGUF [MEANING]");
    const auto kind = static_cast<Definition::Kind>(std::ranges::find(kDefinitionWords, words.front()) -
                                                    kDefinitionWords.begin());
    Definition definition{kind, lowerCase(words[1]), checkedExpression(words[2]), checkedExpression(words[3]),
                          restOf(words, 4)};
    std::vector<Definition>& all = family_.sizes.definitions;
    if (applies)
      all.insert(all.begin() + ownDefinitions_++, std::move(definition));
    else
      all.push_back({.name = definition.name, .inConfig = "-", .inGguf = "-"});
  }

  /// The least or the greatest number that the pattern's group takes from a name.
  void defineByNames(LineWords words, bool applies) {
    requireForm(words, 3, "NAME PATTERN");
    const SignatureLine numbered{.pattern = compiledPattern(words[2])};
    std::set<int> numbers;
    for (const std::string& name : names_)
      if (const auto number = numbered.numberIn(name); number >= 0) numbers.insert(number.value_or(0));
    std::string value = "-";
    if (!numbers.empty())
      value = std::to_string(words.front() == "first" ? *numbers.begin() : *numbers.rbegin());
    define(std::array<std::string, 4>{"value", words[1], value, value}, applies);
  }

  static void describe(LineWords words, Family& family) {
    const std::string& keyword = words.front();
    if (keyword == "axis") {
      requireForm(words, 5, "NAME SIZE GROUPS MEANING");
      family.axes.push_back(
          {words[1], checkedExpression(words[2]), checkedExpression(words[3]), restOf(words, 4)});
    } else if (keyword == "shape") {
      requireForm(words, 3, "MODULE AXIS...");
      std::ranges::for_each(words.subspan(2), checkedExpression);
      for (const std::string_view module : split(words[1], '|'))
        family.shapes.try_emplace(std::string(module), words.begin() + 2, words.end());
    } else if (keyword == "needs") {
      family.layerNeeds.insert(family.layerNeeds.end(), words.begin() + 1, words.end());
    } else if (keyword == "needs_once") {
      family.modelNeeds.insert(family.modelNeeds.end(), words.begin() + 1, words.end());
    } else if (keyword == "generates") {
      family.generated.insert(family.generated.end(), words.begin() + 1, words.end());
    } else if (!family.signature.read(words)) {
      refuseLine(words);
    }
  }

  /// A misspelt size would otherwise just never be known.
  void checkAxes(const std::vector<std::string>& axes) const {
    for (const std::string& axis : axes) {
      if (axis == "-" || std::ranges::count(family_.axes, axis, &AxisDefinition::name) > 0) continue;
      evaluate(axis, [this](std::string_view name) { return family_.sizes.requireDefinition(name); });
    }
  }

  void addRule(const PendingRule& line, std::vector<Rule>& rules) {
    std::vector<std::string> words = line.words;
    const auto pattern = withSizesFilledIn(words.front(), family_.sizes);
    if (!pattern) return;
    words.front() = *pattern;
    Rule rule = Rule::from(words, family_.sizes);
    if (!line.applies) return;
    const size_t quoted = rule.reason.empty() ? words.size() : 1;
    std::transform(words.begin(), words.begin() + quoted, words.begin(), asMapWord);
    family_.text += joined(words, " ") + '\n';
    rules.push_back(std::move(rule));
  }

  Family family_;
  LineWords names_;
  std::vector<PendingRule> pending_;
  /// The place of each line that gives axes, and those.
  std::vector<std::pair<std::string, std::vector<std::string>>> shapeLines_;
  /// The files that are being read, where each has a `use` of the next.
  std::vector<const MapText*> openFiles_;
  std::set<std::string> used_;
  int64_t ownDefinitions_ = 0;
  int64_t lines_ = 0;
};

}  // namespace

Family readMap(std::string_view text, const Sizes& known) {
  return MapReader(known, {}).read(std::array{MapText{std::string(text)}});
}

Family readLanguageFamily(const FamilyFile& file, const Sizes& known) {
  const bool isOfProjector = known.gguf != nullptr && isProjector(*known.gguf);
  const std::string_view sharedParts = isOfProjector ? "common" : "common text_settings";
  return MapReader(known, {}).read(std::array{textOf(file), textUsing(sharedParts)});
}

Family readDiffusionFamily(const FamilyFile& file, const Sizes& known, std::span<const std::string> names) {
  return MapReader(known, names).read(std::array{textOf(file)});
}

Family readBuiltInParts(std::string_view names, const Sizes& known) {
  return MapReader(known, {}).read(std::array{textUsing(names)});
}

bool startsWithCondition(std::span<const std::string> words) {
  return words.size() > 2 && !isRule(words) && isAmong(words.front(), "if unless");
}

std::string readMapFile(const std::string& path) {
  const ByteView file = localFiles().open(path)->viewAll();
  limits::kRuleBytes.enforce(file.bytes.size());
  if (asText(file.bytes).find('\0') != std::string_view::npos)
    throw Error("it is not UTF-8 text; save it as that");
  return std::string(withoutByteOrderMark(asText(file.bytes)));
}

std::vector<std::string> linesOfMap(std::string_view text) {
  static const RE2 kLineEnd("\r\n?", RE2::Latin1);
  std::string clean(withoutByteOrderMark(text));
  RE2::GlobalReplace(&clean, kLineEnd, "\n");
  const auto lines = split(clean, '\n');
  return {lines.begin(), lines.end()};
}

std::vector<std::string> wordsOfLine(std::string_view line) {
  static const RE2 kWord(R"re(\s*(?:"((?:[^"]|"")*)"|(\S+)))re", RE2::Latin1);
  static const RE2 kTwoQuotes("\"\"", RE2::Latin1);
  re2::StringPiece rest(line.data(), line.size());
  std::vector<std::string> words;
  for (std::string quoted, bare; RE2::Consume(&rest, kWord, &quoted, &bare);) {
    RE2::GlobalReplace(&quoted, kTwoQuotes, "\"");
    // A comment may end a whole line. Within a reason, "#12" is no comment.
    const bool isWhole = words.size() >= (isRule(words) ? 3 : 2);
    if (isWhole && (bare == "#" || (bare.starts_with('#') && words[1] == "->"))) break;
    words.push_back(quoted + bare);
  }
  return words;
}

std::string asMapWord(std::string text) {
  if (!text.empty() && text.find_first_of(" \t\"#") == std::string::npos) return text;
  RE2::GlobalReplace(&text, "\"", "\"\"");
  return fmt::format("\"{}\"", text);
}

std::string literalPattern(std::string_view text) {
  return RE2::QuoteMeta({text.data(), text.size()});
}

std::string literalTarget(std::string_view text) {
  std::string target(text);
  RE2::GlobalReplace(&target, R"(\\)", R"(\\\\)");
  return target;
}

std::string ruleForNames(std::string_view from, std::string_view to) {
  return fmt::format("{} -> {}", asMapWord(literalPattern(from)), asMapWord(literalTarget(to)));
}

}  // namespace loupe
