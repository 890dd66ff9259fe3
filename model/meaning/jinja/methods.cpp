#include "model/meaning/jinja/methods.h"

#include <algorithm>

#include "model/base/text/text.h"
#include "model/base/text/unicode.h"
#include "model/meaning/jinja/arguments.h"
#include "model/meaning/jinja/members.h"
#include "model/meaning/jinja/operators.h"
#include "model/meaning/jinja/python_text.h"
#include "model/meaning/jinja/value_text.h"

namespace loupe::jinja {
namespace {

template <class Object>
using Methods = std::map<std::string_view, Value (*)(const Object&, const Arguments&)>;

Value listOfPieces(const Pieces& pieces, List::Kind kind = List::Kind::List) {
  return List{{pieces.begin(), pieces.end()}, kind};
}

/// What a method such as `find` looks for, and the part of the text that its `start` and `end` select.
struct Search {
  Value wanted;
  std::string part;
  /// How many characters come before the part.
  int64_t skipped = 0;

  Search(const std::string& text, const Arguments& arguments) {
    const auto [first, start, end] = arguments.bind("", "", "");
    const Value none = Value::None();
    wanted = required(first);
    part = start ? textOf(sliceOf(text, *start, end.value_or(none), none)) : text;
    if (!isMissingOrNone(start)) skipped = lengthOf(sliceOf(text, none, required(start), none));
  }

  std::string wantedText() const { return std::string(requiredText(wanted)); }
  /// In characters, or -1.
  int64_t positionOf(size_t offset) const {
    return offset == std::string::npos ? -1 : skipped + countCharacters(part.substr(0, offset));
  }
  /// For `startswith` and `endswith`, which take a text or a tuple of them.
  bool fitsAny(const auto& fits) const {
    const Values choices = wanted.typeName() == "tuple" ? itemsOf(wanted) : Values{wanted};
    return std::ranges::any_of(choices,
                               [&](const Value& choice) { return fits(part, requiredText(choice)); });
  }
};

Value startsWith(const std::string& text, const Arguments& arguments) {
  return Search(text, arguments).fitsAny([](auto& part, auto start) { return part.starts_with(start); });
}

Value endsWith(const std::string& text, const Arguments& arguments) {
  return Search(text, arguments).fitsAny([](auto& part, auto end) { return part.ends_with(end); });
}

Value findFirst(const std::string& text, const Arguments& arguments) {
  const Search search(text, arguments);
  return search.positionOf(findText(search.part, search.wantedText()));
}

Value findLast(const std::string& text, const Arguments& arguments) {
  const Search search(text, arguments);
  return search.positionOf(findLastText(search.part, search.wantedText()));
}

template <auto kFind>
Value findOrFail(const std::string& text, const Arguments& arguments) {
  Value position = kFind(text, arguments);
  if (position.integer() < 0) fail("the text does not hold what index looks for");
  return position;
}

Value countInText(const std::string& text, const Arguments& arguments) {
  const Search search(text, arguments);
  const std::string wanted = search.wantedText();
  if (wanted.empty()) return countCharacters(search.part) + 1;
  return int64_t{std::ssize(splitFromLeft(search.part, wanted, -1)) - 1};
}

template <auto kStrip>
Value stripText(const std::string& text, const Arguments& arguments) {
  const auto [characters] = arguments.bind("");
  return kStrip(text, optionalText(characters));
}

template <auto kSplit>
Value splitText(const std::string& text, const Arguments& arguments) {
  const auto [separator, most] = arguments.bind("sep", "maxsplit");
  if (optionalText(separator) == "") fail("the separator is empty");
  return listOfPieces(kSplit(text, optionalText(separator), std::max<int64_t>(integerOr(most, -1), -1)));
}

Value splitLines(const std::string& text, const Arguments& arguments) {
  const auto [keepsEnds] = arguments.bind("keepends");
  List lines;
  for (const Line& line : linesOf(text))
    lines.items.emplace_back(isSet(keepsEnds) ? line.withEnd : line.text);
  return lines;
}

template <auto kSplit>
Value partitionText(const std::string& text, const Arguments& arguments) {
  const auto [stated] = arguments.bind("");
  const std::string_view separator = requiredText(stated);
  if (separator.empty()) fail("the separator is empty");
  const Pieces halves = kSplit(text, separator, 1);
  if (halves.size() == 2) return listOfPieces({halves[0], separator, halves[1]}, List::Kind::Tuple);
  return listOfPieces(kSplit == splitFromLeft ? Pieces{text, "", ""} : Pieces{"", "", text},
                      List::Kind::Tuple);
}

Value replaceInText(const std::string& text, const Arguments& arguments) {
  const auto [old, with, most] = arguments.bind("", "", "count");
  return replaced(text, requiredText(old), requiredText(with), std::max<int64_t>(integerOr(most, -1), -1));
}

Value joinTexts(const std::string& separator, const Arguments& arguments) {
  std::string text;
  for (bool isFirst = true; const Value& item : itemsOf(arguments.only())) {
    if (!std::exchange(isFirst, false)) append(text, separator);
    append(text, requiredText(item));
  }
  return text;
}

Value removePrefix(const std::string& text, const Arguments& arguments) {
  const std::string prefix(requiredText(arguments.only()));
  return text.substr(text.starts_with(prefix) ? prefix.size() : 0);
}

Value removeSuffix(const std::string& text, const Arguments& arguments) {
  const std::string suffix(requiredText(arguments.only()));
  return text.substr(0, text.size() - (text.ends_with(suffix) ? suffix.size() : 0));
}

Value formatText(const std::string& pattern, const Arguments& arguments) {
  return braceFormatted(pattern, arguments);
}

template <auto kFunction>
Value withNoArguments(const std::string& text, const Arguments& arguments) {
  arguments.bind();
  return kFunction(text);
}

/// Whether there is a character, and each is in a category that starts with one of these.
bool isAllOf(std::string_view text, std::string_view categories) {
  for (const Character character : Characters(text))
    if (!containsAny(categoryOf(character.code), categories)) return false;
  return !text.empty();
}

bool isAllLetters(std::string_view text) {
  return isAllOf(text, "L");
}

bool isAllAlphanumeric(std::string_view text) {
  return isAllOf(text, "L N");
}

bool isAllDigits(std::string_view text) {
  // Python counts "²" but not "½", by a property that their category does not show.
  if (isAllOf(text, "Nd No") && !isAllOf(text, "Nd")) unsupported("isdigit on such numerals");
  return isAllOf(text, "Nd");
}

bool isAllSpace(std::string_view text) {
  return !text.empty() && stripped(text).empty();
}

const Methods<std::string>& methodsOfText() {
  static const Methods<std::string> kMethods{
      {"capitalize", withNoArguments<capitalised>},
      {"count", countInText},
      {"endswith", endsWith},
      {"find", findFirst},
      {"format", formatText},
      {"index", findOrFail<findFirst>},
      {"isalnum", withNoArguments<isAllAlphanumeric>},
      {"isalpha", withNoArguments<isAllLetters>},
      {"isdigit", withNoArguments<isAllDigits>},
      {"islower", withNoArguments<isAllLower>},
      {"isspace", withNoArguments<isAllSpace>},
      {"isupper", withNoArguments<isAllUpper>},
      {"join", joinTexts},
      {"lower", withNoArguments<lowered>},
      {"lstrip", stripText<strippedLeft>},
      {"partition", partitionText<splitFromLeft>},
      {"removeprefix", removePrefix},
      {"removesuffix", removeSuffix},
      {"replace", replaceInText},
      {"rfind", findLast},
      {"rindex", findOrFail<findLast>},
      {"rpartition", partitionText<splitFromRight>},
      {"rsplit", splitText<splitFromRight>},
      {"rstrip", stripText<strippedRight>},
      {"split", splitText<splitFromLeft>},
      {"splitlines", splitLines},
      {"startswith", startsWith},
      {"strip", stripText<stripped>},
      {"title", withNoArguments<titled>},
      {"upper", withNoArguments<uppered>},
  };
  return kMethods;
}

Value getFromDict(const Dict& dict, const Arguments& arguments) {
  const auto [key, otherwise] = arguments.bind("", "");
  const Value* value = dict.find(required(key));
  return value ? *value : otherwise.value_or(Value::None());
}

template <auto kPart>
Value viewOfDict(const Dict& dict, const Arguments& arguments) {
  arguments.bind();
  Values items(dict.entries.size());
  std::ranges::transform(dict.entries, items.begin(), kPart);
  return List{std::move(items), List::Kind::View,
              kPart == &std::pair<Value, Value>::first ? "dict_keys" : "dict_values"};
}

Value itemsOfDict(const Dict& dict, const Arguments& arguments) {
  arguments.bind();
  return List{pairsOf(dict), List::Kind::View, "dict_items"};
}

template <class Object>
Value copyOf(const Object& object, const Arguments& arguments) {
  arguments.bind();
  return object;
}

const Methods<Dict>& methodsOfDict() {
  using Entry = std::pair<Value, Value>;
  static const Methods<Dict> kMethods{{"copy", copyOf<Dict>},
                                      {"get", getFromDict},
                                      {"items", itemsOfDict},
                                      {"keys", viewOfDict<&Entry::first>},
                                      {"values", viewOfDict<&Entry::second>}};
  return kMethods;
}

Value countInList(const List& list, const Arguments& arguments) {
  const Value wanted = arguments.only();
  return int64_t{
      std::ranges::count_if(list.items, [&](const Value& item) { return areEqual(item, wanted); })};
}

Value indexInList(const List& list, const Arguments& arguments) {
  if (arguments.positional.size() > 1) unsupported("index with a start");
  const Value wanted = arguments.only();
  const auto found =
      std::ranges::find_if(list.items, [&](const Value& item) { return areEqual(item, wanted); });
  if (found == list.items.end()) fail("the list does not hold what index looks for");
  return int64_t{found - list.items.begin()};
}

const Methods<List>& methodsOfList() {
  static const Methods<List> kMethods{{"copy", copyOf<List>}, {"count", countInList}, {"index", indexInList}};
  return kMethods;
}

/// A method of markup gives markup.
Value marked(const Value& result) {
  const List* list = result.list();
  if (!list) return result.asMarkup();
  List copy = *list;
  for (Value& item : copy.items) item = item.asMarkup();
  return copy;
}

template <class Object>
std::optional<Value> bound(const Methods<Object>& methods, std::string_view name, const Value& owner,
                           const Object* object) {
  const auto method = methods.find(name);
  if (method == methods.end()) return std::nullopt;
  // The closure holds the owner, which keeps the object alive.
  Function function{std::string(name), [owner, object, method](const Arguments& arguments) {
                      if (method->first != "get") arguments.budget.spendOn(owner);
                      for (const Value& argument : arguments.positional) arguments.budget.spendOn(argument);
                      const Value result = method->second(*object, arguments);
                      arguments.budget.spendOn(result);
                      return owner.isMarkup() ? marked(result) : result;
                    }};
  function.extent.include(owner);
  return function;
}

/// The names of Python's other members, which are not undefined and so must not be taken for that.
std::string_view unknownMembersOf(const Value& object) {
  if (object.number()) return "real imag conjugate numerator denominator bit_length is_integer hex";
  if (!object.text()) return object.typeName() == "range" ? "start stop step" : "";
  return "casefold center encode expandtabs format_map isascii isdecimal isidentifier isnumeric isprintable "
         "istitle "
         "ljust maketrans rjust swapcase translate zfill";
}

bool wouldChange(const Value& object, std::string_view method) {
  if (object.dict()) return isAmong(method, "clear pop popitem setdefault update");
  return object.typeName() == "list" && isAmong(method, "append clear extend insert pop remove reverse sort");
}

}  // namespace

std::optional<Value> findMethod(const Value& object, std::string_view name) {
  if (name.empty()) return std::nullopt;
  if (wouldChange(object, name))
    return Value::undefined(
        fmt::format("a template may not use '{}' to change a {}", name, object.typeName()));
  const bool escapesArguments = object.isMarkup() && isAmong(name, "format join replace");
  if (escapesArguments || isAmong(name, unknownMembersOf(object)))
    unsupported(fmt::format("{}.{}", object.isMarkup() ? "Markup" : object.typeName(), name));
  if (const std::string* text = object.text()) return bound(methodsOfText(), name, object, text);
  if (const Dict* dict = object.dict()) return bound(methodsOfDict(), name, object, dict);
  const List* list = object.list();
  if (!list || !list->hasIndex() || (name == "copy" && list->kind != List::Kind::List)) return std::nullopt;
  return bound(methodsOfList(), name, object, list);
}

Values pairsOf(const Dict& dict) {
  Values pairs;
  pairs.reserve(dict.entries.size());
  for (const auto& [key, value] : dict.entries) pairs.emplace_back(List{{key, value}, List::Kind::Tuple});
  return pairs;
}

}  // namespace loupe::jinja
