#pragma once

#include <fmt/format.h>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace loupe {

/// std::from_chars, which libc++ lacks for these two types.
std::from_chars_result fromChars(const char* begin, const char* end, double& number);
std::from_chars_result fromChars(const char* begin, const char* end, float& number);

template <std::integral Whole>
std::from_chars_result fromChars(const char* begin, const char* end, Whole& number) {
  return std::from_chars(begin, end, number);
}

/// The number that the whole of `text` spells, if any.
template <class Number>
std::optional<Number> parseNumber(std::string_view text) {
  Number number{};
  const auto [end, error] = fromChars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::vector<std::string_view> split(std::string_view text, char separator);
std::string joined(const std::vector<std::string>& parts, std::string_view separator);
/// "a, b and 3 more"
std::string someOf(std::vector<std::string> names, size_t most);
/// "a, b and c", or past `most` of them "a, b and 3 more".
std::string listed(std::vector<std::string> items, size_t most, std::string_view conjunction = "and");
std::string_view trimmed(std::string_view text);
std::string lowerCase(std::string_view text);
/// Whether `word` is among the words of a list that spaces separate.
bool isAmong(std::string_view word, std::string_view list);
/// Whether any word of such a list occurs within `text`.
bool containsAny(std::string_view text, std::string_view list);

bool isUtf8(std::string_view text);
/// With LF in place of CRLF.
std::string withPlainLineEnds(std::string text);

/// Orders runs of digits by value, so that "blk.2" comes before "blk.10".
bool naturalLess(std::string_view a, std::string_view b);

/// Text from a file, made safe to show on one line: control characters and invalid UTF-8 become escapes.
std::string printable(std::string_view text);
/// The same, cut to about `maxBytes` with an ellipsis.
std::string printable(std::string_view text, size_t maxBytes);
/// The same, but line breaks and tabs stay.
std::string printableLines(std::string_view text);

std::string groupDigits(int64_t number);                   ///< "1,234,567"
std::string plural(int64_t count, std::string_view noun);  ///< "1 tensor", "1,024 tensors"
std::string humanCount(int64_t count);                     ///< "1.23 M"
std::string humanBytes(int64_t bytes);                     ///< "2.25 MiB"
std::string humanMilliseconds(double milliseconds);        ///< "412 µs"
std::string humanThroughput(int64_t bytes, double milliseconds);
std::string rounded(double number, int digits);

}  // namespace loupe
