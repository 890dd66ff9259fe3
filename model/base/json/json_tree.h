#pragma once

#include "model/base/tensor/metadata.h"

namespace loupe {

/// A small JSON file, read whole. It may hold NaN and Infinity, which Python writes though JSON lacks them.
struct JsonTree {
  enum class Kind : uint8_t { Plain, List, Object };

  Kind kind = Kind::Plain;
  std::string key;  ///< in the object around it
  MetadataValue value;
  std::vector<JsonTree> items;

  /// The text must be an object. An Error names `subject`.
  static JsonTree parse(std::string_view text, std::string_view subject);
  /// The same for a list.
  static JsonTree parseList(std::string_view text, std::string_view subject);

  /// Null where there is no such key. Of two, the last counts, as in Python.
  const JsonTree& operator[](std::string_view name) const;
  /// Empty unless it is a string.
  std::string_view text() const;
  /// Its value, or its JSON text if it has items. In that text, the keys are sorted.
  MetadataValue flat() const;
};

/// People and programs also write 96 as 96.0 or "96", and true as 1 or "true".
std::optional<double> statedNumber(const MetadataValue& value);
std::optional<int64_t> statedWhole(const MetadataValue& value);
std::optional<bool> statedFlag(const MetadataValue& value);

}  // namespace loupe
