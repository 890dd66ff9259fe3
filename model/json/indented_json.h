#pragma once

#include <optional>
#include <string>

namespace loupe {

/// A JSON object or array with an item a line. Only white space changes, so each number keeps its spelling.
/// Nothing for any other text.
std::optional<std::string> indentedJson(std::string_view text);

}  // namespace loupe
