#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/base/tensor/scalar.h"

namespace loupe {

class MetadataArray;
using MetadataArrayPtr = std::shared_ptr<const MetadataArray>;

/// A string holds the file's bytes, which need not be valid UTF-8.
using MetadataValue = std::variant<std::monostate, bool, Scalar, std::string, MetadataArrayPtr>;

/// An array whose items are made on demand, so that a long token list costs little to open.
class MetadataArray {
public:
  virtual ~MetadataArray() = default;
  virtual int64_t size() const = 0;
  virtual MetadataValue at(int64_t index) const = 0;
  /// As the format names it. Empty if the items have types of their own.
  virtual std::string_view itemType() const { return {}; }
  /// A quick way to find two arrays equal. False says nothing.
  virtual bool isStoredLike(const MetadataArray& /*other*/) const { return false; }
};

MetadataArrayPtr makeMetadataArray(std::vector<MetadataValue> items);

struct MetadataEntry {
  std::string key;
  std::string type;  ///< as the format names it: "u32", "string", "f32[]"
  MetadataValue value;
  /// Its file, and its position among that file's entries.
  std::pair<int, int> place;
  /// In GGUF, the start and the end of its bytes in that file, key and type included. Elsewhere, and once it
  /// has been edited, both are 0.
  std::pair<int64_t, int64_t> storedAt;
};

/// Nothing unless the value is an integer that fits.
std::optional<int64_t> wholeNumber(const MetadataValue& value);

/// Numbers are equal if their values are, whatever their types, and NaN equals NaN.
bool areEqual(const MetadataValue& a, const MetadataValue& b);
/// One printable line of about `maxBytes`.
std::string summaryText(const MetadataValue& value, size_t maxBytes);

}  // namespace loupe
