#pragma once

#include "model/base/json/json_tree.h"
#include "model/meaning/jinja/value.h"

/// Values as text, in Python's ways.
namespace loupe::jinja {

/// As str() gives it. An undefined value is empty.
std::string textOf(const Value& value);
/// As repr() gives it.
std::string reprOf(const Value& value);

/// The options of json.dumps.
struct JsonStyle {
  bool escapesNonAscii = false;
  /// With one, each item has a line of its own.
  std::optional<std::string> indent;
  std::string afterItem = ", ";
  std::string afterKey = ": ";
  bool sortsKeys = false;
};

std::string jsonOf(const Value& value, const JsonStyle& style);
Value valueOf(const JsonTree& json);

/// `pattern % values`
std::string percentFormatted(std::string_view pattern, const Value& values);
/// `pattern.format(...)`
std::string braceFormatted(std::string_view pattern, const Arguments& arguments);

}  // namespace loupe::jinja
