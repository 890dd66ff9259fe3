#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What Python does with strings, for UTF-8 text.
namespace loupe::jinja {

/// Appends, unless the text would pass the limit on a value's size.
void append(std::string& text, std::string_view more);

bool isPythonSpace(char32_t code);

/// The characters to strip. Nothing stands for white space.
using StrippedSet = std::optional<std::string_view>;

std::string_view strippedLeft(std::string_view text, StrippedSet characters = {});
std::string_view strippedRight(std::string_view text, StrippedSet characters = {});
std::string_view stripped(std::string_view text, StrippedSet characters = {});

/// Like std::string_view::find, but in linear time, since a template chooses both texts.
size_t findText(std::string_view text, std::string_view wanted, size_t from = 0);
size_t findLastText(std::string_view text, std::string_view wanted);
/// A negative `most` sets no limit, here and below.
std::string replaced(std::string_view text, std::string_view old, std::string_view with, int64_t most = -1);

using Pieces = std::vector<std::string_view>;

/// With no separator, runs of white space separate.
Pieces splitFromLeft(std::string_view text, std::optional<std::string_view> separator, int64_t most);
Pieces splitFromRight(std::string_view text, std::optional<std::string_view> separator, int64_t most);

struct Line {
  std::string_view text;
  std::string_view withEnd;
};

std::vector<Line> linesOf(std::string_view text);

std::string lowered(std::string_view text);
std::string uppered(std::string_view text);
std::string capitalised(std::string_view text);
/// As str.title does it, which starts a word after any character that has no case.
std::string titled(std::string_view text);
bool isAllLower(std::string_view text);
bool isAllUpper(std::string_view text);

std::string htmlEscaped(std::string_view text);

/// The value of a string in a template's code, which is given with its quotes.
std::string unescaped(std::string_view literal);

}  // namespace loupe::jinja
