#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace loupe::jinja {

/// A part of a template that is shown in one style.
struct TemplateSpan {
  enum class Style : uint8_t { Text, Code, Keyword, Literal, Comment, Layout };

  Style style;
  std::string text;
};

/// The source as it is stored, even if it is faulty.
std::vector<TemplateSpan> highlighted(std::string_view source);
/// Each statement has a line of its own, at the depth of its block. White space that Jinja would drop is left
/// out, and a line break that it would keep is "↵".
std::vector<TemplateSpan> highlightedAndIndented(std::string_view source);

/// All that it can put into a prompt by itself: its plain text and its strings, with line breaks between.
std::string literalTextOf(std::string_view source);

}  // namespace loupe::jinja
