#include "model/meaning/jinja/arguments.h"

#include <algorithm>

#include "model/base/text/text.h"

namespace loupe::jinja {

void Arguments::bindInto(std::span<const std::string_view> names,
                         std::span<std::optional<Value>> values) const {
  if (positional.size() > names.size())
    fail("a call has {}, but takes at most {}", plural(std::ssize(positional), "argument"), names.size());
  std::ranges::copy(positional, values.begin());
  for (const auto& [name, value] : named) {
    const size_t position = std::ranges::find(names, name) - names.begin();
    if (position == names.size() || values[position])
      fail("a call has the unexpected argument '{}'", printable(name, 50));
    values[position] = value;
  }
}

Value Arguments::only() const {
  return required(bind("")[0]);
}

std::optional<Value> Arguments::take(std::string_view name) {
  const auto found = std::ranges::find(named, name, &std::pair<std::string, Value>::first);
  if (found == named.end()) return std::nullopt;
  Value value = std::move(found->second);
  named.erase(found);
  return value;
}

const Value& required(const std::optional<Value>& argument) {
  if (!argument) fail("a call lacks an argument");
  return *argument;
}

std::string_view requiredText(const std::optional<Value>& argument) {
  const std::string* text = required(argument).defined().text();
  if (!text) fail("an argument is a {}, but must be a str", required(argument).typeName());
  return *text;
}

std::optional<std::string_view> optionalText(const std::optional<Value>& argument) {
  return isMissingOrNone(argument) ? std::nullopt : std::optional(requiredText(argument));
}

int64_t integerOr(const std::optional<Value>& argument, int64_t otherwise) {
  if (!argument) return otherwise;
  const auto number = argument->defined().integer();
  if (!number) fail("an argument is a {}, but must be an int", argument->typeName());
  return *number;
}

bool isSet(const std::optional<Value>& argument) {
  return argument && argument->isTrue();
}

bool isMissingOrNone(const std::optional<Value>& argument) {
  return !argument || argument->is<Value::None>();
}

}  // namespace loupe::jinja
