#include "model/meaning/jinja/filters.h"

#include "model/base/text/text.h"
#include "model/meaning/jinja/operators.h"
#include "model/meaning/jinja/python_text.h"
#include "model/meaning/jinja/value_text.h"

namespace loupe::jinja {
namespace {

constexpr std::string_view kUnsupportedFilters = "attr center filesizeformat forceescape groupby pprint "
                                                 "random slice striptags urlencode urlize wordwrap xmlattr";

Filters::mapped_type findFilter(std::string_view name) {
  for (const Filters* filters : {&textFilters(), &sequenceFilters()})
    if (const auto found = filters->find(name); found != filters->end()) return found->second;
  return nullptr;
}

bool leavesRemainder(const Value& subject, const Value& divisor, int64_t remainder) {
  return areEqual(calculate("%", subject, divisor), remainder);
}

bool isSequence(const Value& value) {
  const List* list = value.list();
  return list ? list->hasIndex() : value.text() || value.dict() || !value.isDefined();
}

/// The tests that take no argument.
const std::map<std::string_view, bool (*)(const Value&)>& plainTests() {
  static const std::map<std::string_view, bool (*)(const Value&)> kTests{
      {"boolean", [](const Value& value) { return value.is<bool>(); }},
      {"callable", [](const Value& value) { return value.function() || value.loop() || !value.isDefined(); }},
      {"defined", [](const Value& value) { return value.isDefined(); }},
      {"escaped", [](const Value& value) { return value.isMarkup(); }},
      {"even", [](const Value& value) { return leavesRemainder(value, int64_t{2}, 0); }},
      {"false", [](const Value& value) { return value.is<bool>() && !value.isTrue(); }},
      {"filter", [](const Value& value) { return isFilter(textOf(value)); }},
      {"float", [](const Value& value) { return value.is<double>(); }},
      {"integer", [](const Value& value) { return value.is<int64_t>(); }},
      {"iterable", isIterable},
      {"lower", [](const Value& value) { return isAllLower(textOf(value)); }},
      {"mapping", [](const Value& value) { return value.dict() != nullptr; }},
      {"none", [](const Value& value) { return value.is<Value::None>(); }},
      {"number", [](const Value& value) { return value.number().has_value(); }},
      {"odd", [](const Value& value) { return leavesRemainder(value, int64_t{2}, 1); }},
      {"sequence", isSequence},
      {"string", [](const Value& value) { return value.text() != nullptr; }},
      {"test", [](const Value& value) { return isTest(textOf(value)); }},
      {"true", [](const Value& value) { return value.is<bool>() && value.isTrue(); }},
      {"undefined", [](const Value& value) { return !value.isDefined(); }},
      {"upper", [](const Value& value) { return isAllUpper(textOf(value)); }},
  };
  return kTests;
}

/// The operator that a test is another name for. Empty if it is none.
std::string_view signOfTest(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kSigns{
      {"eq", "=="}, {"equalto", "=="},    {"ne", "!="}, {"lt", "<"}, {"lessthan", "<"},
      {"le", "<="}, {"greaterthan", ">"}, {"gt", ">"},  {"ge", ">="}};
  if (isAmong(name, "== != < <= > >= in")) return name;
  const auto found = kSigns.find(name);
  return found == kSigns.end() ? "" : found->second;
}

bool isSameObject(const Value& left, const Value& right) {
  if (left.typeName() != right.typeName()) return false;
  if (left.list() || left.dict()) return left.list() == right.list() && left.dict() == right.dict();
  const bool areEqualValues = areEqual(left, right);
  // Whether Python keeps two equal texts or numbers as one object is its own affair.
  if (areEqualValues && !left.is<bool>() && !left.is<Value::None>()) unsupported("sameas on equal values");
  return areEqualValues;
}

}  // namespace

bool isFilter(std::string_view name) {
  return findFilter(name) != nullptr || isAmong(name, kUnsupportedFilters);
}

bool isTest(std::string_view name) {
  return plainTests().contains(name) || !signOfTest(name).empty() || isAmong(name, "divisibleby sameas");
}

Value applyFilter(std::string_view name, const Value& subject, Arguments& arguments) {
  if (!isFilter(name)) fail("there is no filter named '{}'", printable(name, 50));
  const auto filter = findFilter(name);
  if (!filter) unsupported(fmt::format("the filter '{}'", name));
  // Templates ask these of the whole conversation for each of its messages, and they read none of it.
  if (!subject.text() && isAmong(name, "length count default d")) return filter(subject, arguments);
  arguments.budget.spendOn(subject);
  for (const Value& argument : arguments.positional) arguments.budget.spendOn(argument);
  Value result = filter(subject, arguments);
  arguments.budget.spendOn(result);
  return result;
}

bool applyTest(std::string_view name, const Value& subject, const Arguments& arguments) {
  if (!isTest(name)) fail("there is no test named '{}'", printable(name, 50));
  if (const auto plain = plainTests().find(name); plain != plainTests().end()) {
    arguments.bind();
    if (isAmong(name, "lower upper even odd filter test")) arguments.budget.spendOn(subject);
    return plain->second(subject);
  }
  const Value other = arguments.only();
  arguments.budget.spendOn(subject);
  arguments.budget.spendOn(other);
  if (name == "divisibleby") return leavesRemainder(subject, other, 0);
  return name == "sameas" ? isSameObject(subject, other) : compare(signOfTest(name), subject, other);
}

}  // namespace loupe::jinja
