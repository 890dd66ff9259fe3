#pragma once

#include "model/base/tensor/checkpoint.h"

namespace loupe {

/// The types that a GGUF key can be given, as `info` spells them.
std::vector<std::string> settableTypes();

/// Throws an Error unless the text is a value of that GGUF type. An array is written as a JSON list. For a
/// key that enumerates or names tokens, a name or a token's text will do.
MetadataValue parseKeyValue(const std::string& text, std::string_view type, std::string_view key,
                            const Checkpoint& checkpoint);
/// The reverse.
std::string editableText(const MetadataValue& value);

/// Shares the other items with `array`.
MetadataArrayPtr withItem(const MetadataArrayPtr& array, int64_t index, MetadataValue item);

}  // namespace loupe
