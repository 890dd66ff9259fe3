#pragma once

#include "model/tokenizer/tokenizer.h"

namespace loupe {

/// The name of a number that a GGUF key enumerates, or the text of a token that it names; else empty. For an
/// array, `value` is one item.
std::string meaningOf(const Checkpoint& checkpoint, std::string_view key, const MetadataValue& value);

/// "15 (Q4_K_M)"
std::string explainedText(const Checkpoint& checkpoint, std::string_view key, const MetadataValue& value,
                          size_t maxBytes);

std::string_view nameOf(TokenType type);

}  // namespace loupe
