#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace loupe {

/// Changes to the text of a JSON object that leave every other byte as it is. The text must be one that
/// JsonTree::parse accepts. A path has the keys that lead to a value.
using JsonPath = std::span<const std::string>;

/// The value's text. Nothing if it is absent.
std::optional<std::string_view> jsonAt(std::string_view text, JsonPath path);
/// Replaces or adds the value, or with none, removes it. The object around it must be there.
std::string withJsonAt(std::string text, JsonPath path, const std::optional<std::string>& value);

}  // namespace loupe
