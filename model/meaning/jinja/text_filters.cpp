#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"
#include "model/base/text/unicode.h"
#include "model/meaning/jinja/filters.h"
#include "model/meaning/jinja/members.h"
#include "model/meaning/jinja/operators.h"
#include "model/meaning/jinja/python_text.h"
#include "model/meaning/jinja/value_text.h"

namespace loupe::jinja {
namespace {

Value markedLike(const Value& subject, const Value& text) {
  return subject.isMarkup() ? text.asMarkup() : text;
}

template <auto kChange>
Value changeText(const Value& subject, Arguments& arguments) {
  arguments.bind();
  return markedLike(subject, kChange(textOf(subject)));
}

std::string unchanged(std::string_view text) {
  return std::string(text);
}

Value trim(const Value& subject, Arguments& arguments) {
  const auto [characters] = arguments.bind("chars");
  return markedLike(subject, stripped(textOf(subject), optionalText(characters)));
}

/// Unlike str.title, it starts a word only after white space, a hyphen or an opening bracket.
Value title(const Value& subject, Arguments& arguments) {
  arguments.bind();
  const std::string text = textOf(subject);
  std::string result;
  std::string restOfWord;
  bool startsWord = true;
  for (const Character character : Characters(text)) {
    if (startsWord)
      result += lowered(std::exchange(restOfWord, "")) + uppered(character.bytes);
    else
      restOfWord += character.bytes;
    startsWord = isPythonSpace(character.code) || isAmong(character.bytes, "- ( { [ <");
  }
  return result + lowered(restOfWord);
}

Value safe(const Value& subject, Arguments& arguments) {
  arguments.bind();
  return Value(textOf(subject)).asMarkup();
}

Value escape(const Value& subject, Arguments& arguments) {
  arguments.bind();
  return subject.isMarkup() ? subject : Value(htmlEscaped(textOf(subject))).asMarkup();
}

Value replace(const Value& subject, Arguments& arguments) {
  const auto [old, with, most] = arguments.bind("old", "new", "count");
  const int64_t count = isMissingOrNone(most) ? -1 : std::max<int64_t>(integerOr(most, -1), -1);
  return replaced(textOf(subject), textOf(required(old)), textOf(required(with)), count);
}

/// An indent is given as its text, or as a number of spaces.
std::string indentOf(const Value& width) {
  return textOf(width.text() ? width : calculate("*", " ", width));
}

Value indent(const Value& subject, Arguments& arguments) {
  const auto [width, indentsFirst, indentsBlank] = arguments.bind("width", "first", "blank");
  const std::string margin = indentOf(width.value_or(int64_t{4}));
  const std::string text = std::string(requiredText(subject)) + "\n";
  std::string result = isSet(indentsFirst) ? margin : "";
  for (bool isFirst = true; const Line& line : linesOf(text)) {
    if (!std::exchange(isFirst, false))
      append(result, !line.text.empty() || isSet(indentsBlank) ? "\n" + margin : "\n");
    append(result, line.text);
  }
  return markedLike(subject, result);
}

Value truncate(const Value& subject, Arguments& arguments) {
  const auto [stated, cutsWords, end, leeway] = arguments.bind("length", "killwords", "end", "leeway");
  const Value length = stated.value_or(int64_t{255});
  const Value ending = end.value_or("...");
  const Value room = calculate("-", length, lengthOf(ending));
  if (isLess(room, int64_t{0})) fail("truncate has no room for its ending");
  const Value longest =
      calculate("+", length, isMissingOrNone(leeway) ? Value(int64_t{5}) : required(leeway));
  if (!isLess(longest, lengthOf(subject))) return subject;
  const std::string start(requiredText(sliceOf(subject, Value::None(), room, Value::None())));
  return calculate("+", markedLike(subject, isSet(cutsWords) ? start : start.substr(0, start.rfind(' '))),
                   ending);
}

Value wordCount(const Value& subject, Arguments& arguments) {
  arguments.bind();
  const std::string text = textOf(subject);
  int64_t words = 0;
  bool wasInWord = false;
  for (const Character character : Characters(text)) {
    const bool isInWord = character.code == '_' || containsAny(categoryOf(character.code), "L N");
    words += isInWord && !wasInWord ? 1 : 0;
    wasInWord = isInWord;
  }
  return words;
}

Value format(const Value& subject, Arguments& arguments) {
  if (!arguments.named.empty()) unsupported("the filter 'format' with names");
  return calculate("%", markedLike(subject, textOf(subject)), List{arguments.positional, List::Kind::Tuple});
}

/// transformers' own, which escapes nothing for HTML.
Value toJson(const Value& subject, Arguments& arguments) {
  const auto [escapes, width, separators, sorts] =
      arguments.bind("ensure_ascii", "indent", "separators", "sort_keys");
  JsonStyle style{.escapesNonAscii = isSet(escapes), .sortsKeys = isSet(sorts)};
  if (!isMissingOrNone(width)) {
    style.indent = indentOf(required(width));
    style.afterItem = ",";
  }
  if (!isMissingOrNone(separators)) {
    const Values both = itemsOf(required(separators));
    if (both.size() != 2) fail("tojson needs two separators");
    style.afterItem = requiredText(both[0]);
    style.afterKey = requiredText(both[1]);
  }
  return jsonOf(subject, style);
}

Value orDefault(const Value& subject, Arguments& arguments) {
  const auto [otherwise, replacesFalse] = arguments.bind("default_value", "boolean");
  const bool isKept = isSet(replacesFalse) ? subject.isTrue() : subject.isDefined();
  return isKept ? subject : otherwise.value_or("");
}

/// As int() or float() reads a text. Nothing if it spells no such number.
template <class Number>
std::optional<Number> numberInText(std::string_view text) {
  text = stripped(text);
  const bool hasOddDigits =
      std::ranges::any_of(text, [](char byte) { return byte == '_' || (byte & 0x80) != 0; });
  if (hasOddDigits && containsAny(categoryOf(lastCharacter(text).code), "Nd"))
    unsupported("a number spelt like that");
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return parseNumber<Number>(text);
}

std::optional<double> realIn(const Value& value) {
  const std::string* text = value.defined().text();
  return text ? numberInText<double>(*text) : value.number();
}

Value toInteger(const Value& subject, Arguments& arguments) {
  const auto [otherwise, base] = arguments.bind("default", "base");
  if (integerOr(base, 10) != 10) unsupported("the filter 'int' with a base");
  const std::string* text = subject.text();
  if (const auto whole = text ? numberInText<int64_t>(*text) : subject.integer()) return *whole;
  const auto real = realIn(subject);
  return real && std::isfinite(*real) ? truncated(*real) : otherwise.value_or(int64_t{0});
}

Value toReal(const Value& subject, Arguments& arguments) {
  const auto [otherwise] = arguments.bind("default");
  const auto real = realIn(subject);
  return real ? *real : otherwise.value_or(0.0);
}

Value absolute(const Value& subject, Arguments& arguments) {
  arguments.bind();
  return calculate(isLess(subject, int64_t{0}) ? "-" : "+", int64_t{0}, subject);
}

Value roundNumber(const Value& subject, Arguments& arguments) {
  const auto [precision, method] = arguments.bind("precision", "method");
  const int64_t digits = integerOr(precision, 0);
  const std::string_view way = optionalText(method).value_or("common");
  const auto number = subject.defined().number();
  if (!number || !isAmong(way, "common ceil floor")) fail("round cannot do that to a {}", subject.typeName());
  if (digits < 0 || digits > 15) unsupported("rounding to that many digits");
  if (way == "common")
    return subject.integer() ? calculate("+", subject, int64_t{0})
                             : parseNumber<double>(fmt::format("{:.{}f}", *number, digits)).value_or(*number);
  const double scale = std::pow(10.0, digits);
  const double whole = way == "ceil" ? std::ceil(*number * scale) : std::floor(*number * scale);
  return static_cast<double>(truncated(whole)) / scale;
}

}  // namespace

const Filters& textFilters() {
  static const Filters kFilters{
      {"abs", absolute},
      {"capitalize", changeText<capitalised>},
      {"d", orDefault},
      {"default", orDefault},
      {"e", escape},
      {"escape", escape},
      {"float", toReal},
      {"format", format},
      {"indent", indent},
      {"int", toInteger},
      {"lower", changeText<lowered>},
      {"replace", replace},
      {"round", roundNumber},
      {"safe", safe},
      {"string", changeText<unchanged>},
      {"title", title},
      {"tojson", toJson},
      {"trim", trim},
      {"truncate", truncate},
      {"upper", changeText<uppered>},
      {"wordcount", wordCount},
  };
  return kFilters;
}

}  // namespace loupe::jinja
