#include "model/json/json_document.h"

#include <simdjson.h>
#include <algorithm>

#include "model/tensor/error.h"
#include "model/tensor/limits.h"
#include "model/tensor/text.h"

namespace loupe {

std::string_view withoutByteOrderMark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

simdjson::dom::element parseJson(simdjson::dom::parser& parser, std::string_view text,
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
  simdjson::dom::element root;
  if (const auto error = parser.parse(text.data(), text.size()).get(root)) {
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    throw Error("{} is not valid JSON: {}", subject, simdjson::error_message(error));
  }
  return root;
}

}  // namespace loupe
