#include "model/base/text/text.h"

#include <fmt/ranges.h>
#include <simdjson.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace loupe {
namespace {

bool isDigit(char c) {
  return c >= '0' && c <= '9';
}

/// Removes the leading run of digits and returns it without leading zeros.
std::string_view takeNumber(std::string_view& text) {
  const auto digits = text.substr(0, std::ranges::find_if_not(text, isDigit) - text.begin());
  text.remove_prefix(digits.size());
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

/// The length of the character at the start of `text` if it is safe to show, else 0.
size_t safeCharacterLength(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text.front());
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
  const std::string_view character = text.substr(0, std::countl_one(lead));
  const auto within = [&](std::string_view low, std::string_view high) {
    return character >= low && character <= high;
  };
  // C1 controls drive terminals; the others break the line or reorder what follows.
  const bool isControl = within("\u0080", "\u009F") ||
                         within("\u2028", "\xE2\x80\xAE") ||      // NOLINT(misc-misleading-bidirectional)
                         within("\xE2\x81\xA6", "\xE2\x81\xA9");  // NOLINT(misc-misleading-bidirectional)
  return simdjson::validate_utf8(character) && !isControl ? character.size() : 0;
}

std::string escaped(char c) {
  if (c == '\n') return "\\n";
  if (c == '\r') return "\\r";
  if (c == '\t') return "\\t";
  return fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
}

/// Three digits and the largest unit that leaves a whole part.
std::string scaled(double amount, double base, std::span<const std::string_view> units) {
  size_t unit = 0;
  for (; amount >= 999.5 && unit + 1 < units.size(); ++unit) amount /= base;
  const int decimals = unit == 0 ? 0 : int{amount < 99.95} + int{amount < 9.995};
  return fmt::format("{:.{}f}{}", amount, decimals, units[unit]);
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

bool isAmong(std::string_view word, std::string_view list) {
  for (size_t start = 0, end = 0; start <= list.size(); start = end + 1) {
    end = std::min(list.find(' ', start), list.size());
    if (list.substr(start, end - start) == word) return true;
  }
  return false;
}

bool containsAny(std::string_view text, std::string_view list) {
  return std::ranges::any_of(
      split(list, ' '), [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

bool naturalLess(std::string_view a, std::string_view b) {
  // A dot sorts first, which keeps the names of one group together.
  const auto rank = [](char c) { return c == '.' ? -1 : int{static_cast<uint8_t>(c)}; };
  while (!a.empty() && !b.empty()) {
    if (isDigit(a.front()) && isDigit(b.front())) {
      const size_t lengthA = a.size();
      const size_t lengthB = b.size();
      const std::string_view numberA = takeNumber(a);
      const std::string_view numberB = takeNumber(b);
      const auto order = std::tuple(numberA.size(), numberA, lengthA - a.size()) <=>
                         std::tuple(numberB.size(), numberB, lengthB - b.size());
      if (std::is_neq(order)) return std::is_lt(order);
    } else if (a.front() != b.front()) {
      return rank(a.front()) < rank(b.front());
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.size() < b.size();
}

std::string printable(std::string_view text) {
  return printable(text, std::string::npos);
}

std::string printable(std::string_view text, size_t maxBytes) {
  if (text.size() <= maxBytes && std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }))
    return std::string(text);
  std::string safe;
  while (!text.empty() && safe.size() < maxBytes) {
    const size_t length = safeCharacterLength(text);
    if (length > 0)
      safe += text.substr(0, length);
    else
      safe += escaped(text.front());
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return text.empty() ? safe : safe + "…";
}

std::string printableLines(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    std::vector<std::string> parts;
    for (const std::string_view part : split(line, '\t')) parts.push_back(printable(part));
    lines.push_back(joined(parts, "\t"));
  }
  return joined(lines, "\n");
}

std::string someOf(std::vector<std::string> names, size_t most) {
  if (names.size() <= most) return joined(names, ", ");
  const auto unnamed = static_cast<int64_t>(names.size() - most);
  names.resize(most);
  return fmt::format("{} and {} more", joined(names, ", "), groupDigits(unnamed));
}

std::string listed(std::vector<std::string> items, size_t most, std::string_view conjunction) {
  if (items.size() > most) {
    items[most] = groupDigits(std::ssize(items) - most) + " more";
    items.resize(most + 1);
  }
  if (items.size() < 2) return joined(items, "");
  return fmt::format("{} {} {}", joined({items.begin(), items.end() - 1}, ", "), conjunction, items.back());
}

bool isUtf8(std::string_view text) {
  return simdjson::validate_utf8(text.data(), text.size());
}

std::string withPlainLineEnds(std::string text) {
  size_t kept = 0;
  for (size_t i = 0; i < text.size(); ++i)
    if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i];
  text.resize(kept);
  return text;
}

std::string groupDigits(int64_t number) {
  // {fmt} 9 groups only numbers that have no sign.
  const auto bits = static_cast<uint64_t>(number);
  return fmt::format("{}{}", number < 0 ? "-" : "", fmt::group_digits(number < 0 ? -bits : bits));
}

std::string plural(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", groupDigits(count), noun, count == 1 ? "" : "s");
}

std::string humanCount(int64_t count) {
  if (count < 10'000) return groupDigits(count);
  return scaled(static_cast<double>(count), 1000,
                std::to_array<std::string_view>({"", " K", " M", " B", " T"}));
}

std::string humanBytes(int64_t bytes) {
  return scaled(static_cast<double>(bytes), 1024,
                std::to_array<std::string_view>({" B", " KiB", " MiB", " GiB", " TiB", " PiB"}));
}

std::string humanMilliseconds(double milliseconds) {
  if (milliseconds == 0) return "0";
  return scaled(milliseconds * 1e6, 1000, std::to_array<std::string_view>({" ns", " µs", " ms", " s"}));
}

std::string humanThroughput(int64_t bytes, double milliseconds) {
  if (bytes == 0 || milliseconds <= 0) return "";
  return humanBytes(std::llround(static_cast<double>(bytes) / milliseconds * 1000)) + "/s";
}

std::string rounded(double number, int digits) {
  if (number == 0) return "0";  // and never "-0"
  return std::isnan(number) ? "nan" : fmt::format("{:.{}g}", number, digits);
}

}  // namespace loupe
