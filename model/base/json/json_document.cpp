#include "model/base/json/json_document.h"

#include <simdjson.h>
#include <algorithm>

#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr size_t kDeepestIndent = 20;

bool isJsonContainer(std::string_view text) {
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  try {
    simdjson::dom::document document;
    parseJson(document, text, "it");
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Of the string that `json` starts with, quotes included.
size_t stringLength(std::string_view json) {
  size_t end = 1;
  while (json[end] != '"') end += json[end] == '\\' ? 2 : 1;
  return end + 1;
}

}  // namespace

std::string_view withoutByteOrderMark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

simdjson::dom::element parseJson(simdjson::dom::document& document, std::string_view text,
                                 std::string_view subject) {
  limits::kHeaderBytes.enforce(text.size());
  // The parser's memory follows the number of elements, so bound that before it starts.
  limits::kJsonTokens.enforce(std::ranges::count_if(text,
                                                    [](char c) {
                                                      return c == ',' || c == ':' || c == '[' || c == '{' ||
                                                             c == ']' || c == '}' || c == '"';
                                                    }) /
                              2);
  text = withoutByteOrderMark(text);
  if (text.empty()) throw Error("{} is empty", subject);
  // The parser's own buffers are nearly as large as the document, and go with it.
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (const auto error = parser.parse_into_document(document, text.data(), text.size()).get(root)) {
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    throw Error("{} is not valid JSON: {}", subject, simdjson::error_message(error));
  }
  return root;
}

std::optional<std::string> indentedJson(std::string_view text) {
  text = trimmed(text);
  if (!isJsonContainer(text)) return std::nullopt;
  std::string indented;
  size_t depth = 0;
  char previous = ' ';
  while (!text.empty()) {
    const char next = text.front();
    const std::string_view token = text.substr(0, next == '"' ? stringLength(text) : 1);
    text.remove_prefix(token.size());
    if (std::isspace(static_cast<unsigned char>(next)) != 0) continue;
    const bool opened = previous == '{' || previous == '[';
    const bool closes = next == '}' || next == ']';
    depth += static_cast<size_t>(opened) - static_cast<size_t>(closes);
    if (opened != closes || previous == ',')
      indented += '\n' + std::string(2 * std::min(depth, kDeepestIndent), ' ');
    indented += fmt::format("{}{}", previous == ':' ? " " : "", token);
    previous = next;
  }
  return indented;
}

}  // namespace loupe
