#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace loupe::jinja {

struct Lexeme {
  enum class Kind : uint8_t {
    Text,
    DroppedText,  ///< white space that a tag beside it removes
    Comment,
    RawTag,  ///< the whole of {% raw %} or {% endraw %}
    StatementStart,
    StatementEnd,
    OutputStart,
    OutputEnd,
    Space,
    Name,
    String,
    Integer,
    Real,
    Sign,
    Unclosed,  ///< a comment, string or raw block that runs to the end
    End,
  };

  Kind kind = Kind::End;
  std::string_view text;
  int line = 1;
};

/// Cuts the whole source into lexemes, the last of which is End. It refuses nothing, so that a faulty
/// template can still be shown. White space is dropped as with Jinja's trim_blocks and lstrip_blocks.
std::vector<Lexeme> lex(std::string_view source);

}  // namespace loupe::jinja
