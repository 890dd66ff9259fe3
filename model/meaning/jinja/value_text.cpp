#include "model/meaning/jinja/value_text.h"

#include <re2/re2.h>
#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"
#include "model/base/text/unicode.h"
#include "model/meaning/jinja/arguments.h"
#include "model/meaning/jinja/operators.h"
#include "model/meaning/jinja/python_text.h"

namespace loupe::jinja {
namespace {

std::string realText(double number) {
  if (std::isnan(number)) return "nan";
  const std::string shortest = fmt::to_string(number);
  return shortest.find_first_of(".ei") == std::string::npos ? shortest + ".0" : shortest;
}

std::string escapedForRepr(const Character& character, char quote) {
  const auto code = static_cast<uint32_t>(character.code);
  switch (code) {
    case '\\': return "\\\\";
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    case ' ': return " ";
    default: break;
  }
  if (character.code == static_cast<char32_t>(quote)) return {'\\', quote};
  const char group = categoryOf(code).front();
  if (group != 'C' && group != 'Z') return std::string(character.bytes);
  if (code < 0x100) return fmt::format("\\x{:02x}", code);
  return code < 0x10000 ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
}

std::string reprOfText(std::string_view text) {
  const char quote = containsAny(text, "'") && !containsAny(text, "\"") ? '"' : '\'';
  std::string repr{quote};
  for (const Character character : Characters(text)) append(repr, escapedForRepr(character, quote));
  return repr + quote;
}

std::string reprOfList(const List& list) {
  std::string items;
  for (const Value& item : list.items) append(items, (items.empty() ? "" : ", ") + reprOf(item));
  if (list.kind == List::Kind::List) return "[" + items + "]";
  if (list.kind == List::Kind::View) return fmt::format("{}([{}])", list.nameOfView, items);
  return fmt::format("({}{})", items, list.items.size() == 1 ? "," : "");
}

std::string reprOfDict(const Dict& dict) {
  std::string entries;
  for (const auto& [key, value] : dict.entries)
    append(entries, fmt::format("{}{}: {}", entries.empty() ? "" : ", ", reprOf(key), reprOf(value)));
  return "{" + entries + "}";
}

class JsonDumper {
public:
  explicit JsonDumper(const JsonStyle& style) : style_(style) {}

  std::string text;

  void write(const Value& value) {
    const List* list = value.list();
    if (const std::string* string = value.text()) return writeString(*string);
    if (list && list->kind <= List::Kind::Tuple)
      return writeItems("[]", list->items, [&](const Value& item) { write(item); });
    if (const Dict* dict = value.dict()) return writeObject(*dict);
    append(text, wordFor(value));
  }

private:
  static std::string wordFor(const Value& value) {
    if (value.is<Value::None>()) return "null";
    if (value.is<bool>()) return value.isTrue() ? "true" : "false";
    const auto number = value.number();
    if (!number) fail("a value of the type {} cannot be written as JSON", value.typeName());
    if (std::isnan(*number)) return "NaN";
    if (std::isinf(*number)) return *number > 0 ? "Infinity" : "-Infinity";
    return reprOf(value);
  }

  std::string escaped(const Character& character) const {
    constexpr std::u32string_view kSigns = U"\"\\\b\f\n\r\t";
    constexpr std::string_view kLetters = "\"\\bfnrt";
    const auto code = static_cast<uint32_t>(character.code);
    if (const size_t known = kSigns.find(character.code); known != std::string_view::npos)
      return {'\\', kLetters[known]};
    if (code >= 0x20 && (code < 0x7F || !style_.escapesNonAscii)) return std::string(character.bytes);
    if (code < 0x10000) return fmt::format("\\u{:04x}", code);
    return fmt::format("\\u{:04x}\\u{:04x}", 0xD800 + ((code - 0x10000) >> 10), 0xDC00 + (code & 0x3FF));
  }

  void writeString(std::string_view string) {
    append(text, "\"");
    for (const Character character : Characters(string)) append(text, escaped(character));
    append(text, "\"");
  }

  void startLine() {
    if (!style_.indent) return;
    append(text, "\n");
    for (int level = 0; level < depth_; ++level) append(text, *style_.indent);
  }

  void writeItems(std::string_view brackets, const auto& items, const auto& writeItem) {
    append(text, brackets.substr(0, 1));
    ++depth_;
    for (const auto& item : items) {
      if (&item != &items.front()) append(text, style_.afterItem);
      startLine();
      writeItem(item);
    }
    --depth_;
    if (!items.empty()) startLine();
    append(text, brackets.substr(1));
  }

  void writeObject(const Dict& dict) {
    auto entries = dict.entries;
    if (style_.sortsKeys) std::ranges::stable_sort(entries, isLess, &std::pair<Value, Value>::first);
    writeItems("{}", entries, [&](const auto& entry) {
      const std::string* key = entry.first.text();
      writeString(key ? *key : wordFor(entry.first));
      append(text, style_.afterKey);
      write(entry.second);
    });
  }

  const JsonStyle& style_;
  int depth_ = 0;
};

/// `specification` is what follows the colon in a field such as "{:05.2f}". {fmt} took its language from
/// Python.
std::string formattedBy(const std::string& specification, const Value& value) {
  static const re2::RE2 kKnown(R"((?:[<>^]\d{0,2}|0?[1-9]?\d?)(?:[dx]|(?:\.\d{1,2})?f)|[<>^]?[1-9]?\d?s)");
  if (specification.empty()) return textOf(value);
  const std::string field = "{:" + specification + "}";
  const bool padsWideText = value.text() && countCharacters(*value.text()) != std::ssize(*value.text());
  if (!re2::RE2::FullMatch(specification, kKnown) || specification.starts_with("00") || padsWideText)
    unsupported(fmt::format("the format '{}'", printable(specification, 20)));
  try {
    if (const std::string* text = value.defined().text(); text && specification.ends_with('s'))
      return fmt::format(fmt::runtime(field), *text);
    if (const auto number = value.number(); number && specification.ends_with('f'))
      return fmt::format(fmt::runtime(field), *number);
    if (const auto whole = value.integer(); whole && !specification.ends_with('s'))
      return fmt::format(fmt::runtime(field), *whole);
  } catch (const fmt::format_error&) {
    unsupported(fmt::format("the format '{}'", specification));
  }
  fail("the format '{}' does not take a {}", specification, value.typeName());
}

/// `conversion` is a field of a pattern such as "%5.2f", without its "%".
std::string convertedByPercent(std::string conversion, const Value& value) {
  if (conversion == "s") return textOf(value);
  if (conversion == "r") return reprOf(value);
  if (conversion.ends_with('i')) conversion.back() = 'd';
  if (conversion.starts_with('-')) conversion.front() = '<';
  if (conversion.ends_with('s'))
    return formattedBy((conversion.starts_with('<') ? "" : ">") + conversion, textOf(value));
  const bool truncates = conversion.ends_with('d') && value.is<double>();
  return formattedBy(conversion, truncates ? Value(truncated(value.number().value_or(0))) : value);
}

const Value& argumentFor(std::string_view field, size_t& nextPosition, const Arguments& arguments) {
  if (field.find_first_of(".[!{") != std::string_view::npos)
    unsupported(fmt::format("the format '{{{}}}'", printable(field, 20)));
  const auto position = field.empty() ? std::optional(nextPosition++) : parseNumber<size_t>(field);
  if (position && *position < arguments.positional.size()) return arguments.positional[*position];
  for (const auto& [name, value] : arguments.named)
    if (name == field) return value;
  fail("format has no argument for '{{{}}}'", printable(field, 20));
}

}  // namespace

std::string textOf(const Value& value) {
  if (const std::string* text = value.text()) return *text;
  return value.isDefined() ? reprOf(value) : "";
}

std::string reprOf(const Value& value) {
  if (const std::string* text = value.text())
    return value.isMarkup() ? fmt::format("Markup({})", reprOfText(*text)) : reprOfText(*text);
  if (!value.isDefined()) return "Undefined";
  if (value.is<Value::None>()) return "None";
  if (value.is<bool>()) return value.isTrue() ? "True" : "False";
  if (const auto whole = value.integer()) return fmt::to_string(*whole);
  if (const auto real = value.number()) return realText(*real);
  if (const Dict* dict = value.dict()) return reprOfDict(*dict);
  const List* list = value.list();
  // Python prints most of the others with their addresses.
  if (!list || list->kind == List::Kind::Range || list->kind == List::Kind::Generator)
    unsupported(fmt::format("printing a {}", value.typeName()));
  return reprOfList(*list);
}

std::string jsonOf(const Value& value, const JsonStyle& style) {
  JsonDumper dumper(style);
  dumper.write(value);
  return std::move(dumper.text);
}

Value valueOf(const JsonTree& json) {
  if (json.kind == JsonTree::Kind::List) {
    Values items(json.items.size());
    std::ranges::transform(json.items, items.begin(), valueOf);
    return List{std::move(items)};
  }
  if (json.kind == JsonTree::Kind::Object) {
    Dict dict;
    for (const JsonTree& item : json.items) dict.set(item.key, valueOf(item));
    return dict;
  }
  if (const auto* text = std::get_if<std::string>(&json.value)) return *text;
  if (const auto* flag = std::get_if<bool>(&json.value)) return *flag;
  const auto* number = std::get_if<Scalar>(&json.value);
  if (!number) return Value::None();
  if (const auto* whole = std::get_if<int64_t>(number)) return *whole;
  // The reader of JSON has made a float of it, which would print otherwise.
  const double real = toDouble(*number);
  if (std::abs(real) >= 0x1p63 && std::abs(real) < 1e30) unsupported("an integer of more than 64 bits", 1);
  return real;
}

std::string percentFormatted(std::string_view pattern, const Value& values) {
  const List* tuple = values.list();
  const bool isTuple = tuple && tuple->kind == List::Kind::Tuple;
  const Values items = isTuple ? tuple->items : Values{values};
  std::string text;
  size_t used = 0;
  for (size_t at = pattern.find('%'); at != std::string_view::npos; at = pattern.find('%')) {
    const size_t last = pattern.find_first_not_of("0123456789.-+# ", at + 1);
    if (last == std::string_view::npos) fail("a format ends within a field");
    const std::string conversion(pattern.substr(at + 1, last - at));
    if (conversion != "%" && used == items.size()) fail("a format has more fields than values");
    append(text, pattern.substr(0, at));
    append(text, conversion == "%" ? conversion : convertedByPercent(conversion, items[used++]));
    pattern.remove_prefix(last + 1);
  }
  const bool mayGoUnused = !isTuple && ((tuple && tuple->hasIndex()) || values.dict() || !values.isDefined());
  if (used < items.size() && !mayGoUnused) fail("a format has fewer fields than values");
  return text.append(pattern);
}

std::string braceFormatted(std::string_view pattern, const Arguments& arguments) {
  std::string text;
  size_t nextPosition = 0;
  for (size_t at = pattern.find_first_of("{}"); at != std::string_view::npos;
       at = pattern.find_first_of("{}")) {
    append(text, pattern.substr(0, at));
    pattern.remove_prefix(at);
    if (pattern.starts_with("{{") || pattern.starts_with("}}")) {
      text += pattern.front();
      pattern.remove_prefix(2);
      continue;
    }
    const size_t end = pattern.find('}');
    if (end == 0 || end == std::string_view::npos) fail("a format has a single '{}'", pattern.front());
    const std::string_view field = pattern.substr(1, end - 1);
    const size_t colon = field.find(':');
    const std::string specification(colon == std::string_view::npos ? "" : field.substr(colon + 1));
    append(text, formattedBy(specification, argumentFor(field.substr(0, colon), nextPosition, arguments)));
    pattern.remove_prefix(end + 1);
  }
  return text.append(pattern);
}

}  // namespace loupe::jinja
