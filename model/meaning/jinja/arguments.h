#pragma once

#include <array>
#include <span>

#include "model/meaning/jinja/template_error.h"
#include "model/meaning/jinja/value.h"

namespace loupe::jinja {

/// Counts the work of one rendering against its limit.
class Budget {
public:
  void spend(int64_t steps) { enforce(limits::kTemplateSteps, spent_ += steps); }
  /// For reading or making the whole of a value.
  void spendOn(const Value& value) { spend(1 + value.extent().bytes / kBytesPerStep); }

private:
  static constexpr int64_t kBytesPerStep = 32;

  int64_t spent_ = 0;
};

/// Of a call to a function, a filter or a test.
struct Arguments {
  Budget& budget;
  Values positional;
  std::vector<std::pair<std::string, Value>> named;

  /// The argument for each of these parameters, or nothing where none was given. Throws if there are others.
  template <class... Names>
  std::array<std::optional<Value>, sizeof...(Names)> bind(Names... names) const {
    std::array<std::optional<Value>, sizeof...(Names)> values;
    bindInto(std::array<std::string_view, sizeof...(Names)>{names...}, values);
    return values;
  }
  /// The one argument that must be given.
  Value only() const;
  /// Removes that argument, if it was given by name.
  std::optional<Value> take(std::string_view name);

private:
  void bindInto(std::span<const std::string_view> names, std::span<std::optional<Value>> values) const;
};

/// These throw if the argument is missing or of another type. The text lives as long as the argument.
const Value& required(const std::optional<Value>& argument);
std::string_view requiredText(const std::optional<Value>& argument);
/// Nothing if it is missing or None.
std::optional<std::string_view> optionalText(const std::optional<Value>& argument);
int64_t integerOr(const std::optional<Value>& argument, int64_t otherwise);
bool isSet(const std::optional<Value>& argument);
bool isMissingOrNone(const std::optional<Value>& argument);

}  // namespace loupe::jinja
