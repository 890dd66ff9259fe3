#pragma once

#include <concepts>
#include <iosfwd>
#include <optional>
#include <ranges>
#include <string_view>

#include "model/base/tensor/metadata.h"

namespace loupe {

/// For a field that is null when there is nothing to say.
inline std::optional<std::string_view> unlessEmpty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

/// Compact, as `JsonWriter::metadata` writes it.
std::string jsonText(const MetadataValue& value);

/// Writes JSON as it is produced, so that a billion values need no more memory than one.
/// NaN and the infinities become strings, and a complex value a pair.
class JsonWriter {
public:
  explicit JsonWriter(std::ostream& out) : out_(out) {}

  /// Writes the whole output: one object with the schema's number and the fields that `writeFields` adds.
  template <class WriteFields>
  void document(const WriteFields& writeFields) {
    object([&] {
      field("schema", 1);
      writeFields();
    });
    close('\n');
  }

  template <class WriteFields>
  void object(const WriteFields& writeFields) {
    open('{');
    writeFields();
    close('}');
  }

  template <class WriteItems>
  void array(const WriteItems& writeItems) {
    open('[');
    writeItems();
    close(']');
  }

  /// A field that holds an object for each item.
  template <class Items, class WriteFields>
  void objects(std::string_view name, const Items& items, const WriteFields& writeFields) {
    key(name).array([&] {
      for (const auto& item : items) object([&] { writeFields(item); });
    });
  }

  JsonWriter& key(std::string_view name);

  template <class Value>
  void field(std::string_view name, const Value& content) {
    key(name).value(content);
  }

  void null() { literal("null"); }
  /// Invalid UTF-8 becomes U+FFFD.
  void value(std::string_view text);
  void value(const Scalar& number);
  /// Arrays are cut to `mostItems`, at every level.
  void metadata(const MetadataValue& content, int64_t mostItems = INT64_MAX);
  void value(double number);
  void value(std::same_as<bool> auto flag) { literal(flag ? "true" : "false"); }

  template <std::integral Whole>
    requires(!std::same_as<Whole, bool>)
  void value(Whole number) {
    literal(std::to_string(number));
  }

  template <class Value>
  void value(const std::optional<Value>& maybe) {
    if (maybe) return value(*maybe);
    null();
  }

  template <std::ranges::range Items>
    requires(!std::convertible_to<Items, std::string_view>)
  void value(const Items& items) {
    array([&] {
      for (const auto& item : items) value(item);
    });
  }

  /// Text that is JSON already.
  void literal(std::string_view text);

private:
  void open(char bracket);
  void close(char bracket);

  std::ostream& out_;
  bool needsComma_ = false;
};

}  // namespace loupe
