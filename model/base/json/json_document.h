#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace simdjson::dom {
// NOLINTBEGIN(readability-identifier-naming): the library's names
class document;
class element;
// NOLINTEND(readability-identifier-naming)
}  // namespace simdjson::dom

namespace loupe {

std::string_view withoutByteOrderMark(std::string_view text);

/// Parses JSON within the limits. An Error names `subject`. The result lives as long as `document`.
simdjson::dom::element parseJson(simdjson::dom::document& document, std::string_view text,
                                 std::string_view subject);

/// A JSON object or array with an item a line. Only white space changes, so each number keeps its spelling.
/// Nothing for any other text.
std::optional<std::string> indentedJson(std::string_view text);

}  // namespace loupe
