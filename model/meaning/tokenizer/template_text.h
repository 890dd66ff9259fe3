#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace loupe {

/// A stretch of a chat template that is shown in one style. Templates are Jinja, and are read but never run.
struct TemplateSpan {
  enum class Style : uint8_t { Text, Code, Keyword, Literal, Comment, Layout };

  Style style;
  std::string text;
};

/// With `indents`, each statement has a line of its own, at the depth of its block. White space that Jinja
/// would drop is then left out, and a line break that it would keep is "↵".
std::vector<TemplateSpan> styledTemplate(std::string_view source, bool indents);

/// Such as "the {% if %} on line 3 is never closed". Empty if its tags and blocks balance.
std::string imbalanceIn(std::string_view source);

/// All that it can put into a prompt by itself: its plain text and its strings, with line breaks between.
std::string literalTextOf(std::string_view source);
/// Whether its code, outside strings, has that word.
bool usesVariable(std::string_view source, std::string_view name);

}  // namespace loupe
