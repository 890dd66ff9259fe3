#include "model/base/json/json_writer.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "model/base/text/text.h"

namespace loupe {

std::string jsonText(const MetadataValue& value) {
  std::ostringstream out;
  JsonWriter(out).metadata(value);
  return out.str();
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_ << ':';
  needsComma_ = false;
  return *this;
}

void JsonWriter::value(std::string_view text) {
  // Names are most of a listing, and few need escaping.
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
    literal("\"");
    out_ << text << '"';
    return;
  }
  // JSON lets some characters through that would drive a terminal.
  const bool onlyAscii = printable(text) != text;
  literal(nlohmann::json(text).dump(-1, ' ', onlyAscii, nlohmann::json::error_handler_t::replace));
}

void JsonWriter::value(const Scalar& number) {
  std::visit(Overloaded{[&](std::integral auto whole) { value(whole); },
                        [&](std::floating_point auto real) { value(double{real}); },
                        [&](Complex z) { value(std::array{z.real, z.imaginary}); }},
             number);
}

void JsonWriter::metadata(const MetadataValue& content, int64_t mostItems) {
  const auto writeArray = [&](const MetadataArrayPtr& items) {
    array([&] {
      for (int64_t i = 0; i < std::min(items->size(), mostItems); ++i) metadata(items->at(i), mostItems);
    });
  };
  std::visit(
      Overloaded{[&](std::monostate) { null(); }, writeArray, [&](const auto& plain) { value(plain); }},
      content);
}

void JsonWriter::value(double number) {
  if (!std::isfinite(number)) return value(exactText(number));
  // With no string made, as a document may hold millions of numbers.
  std::array<char, 32> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  // Readers take a number with no point for an integer, and so would lose the sign of -0.
  if (std::none_of(digits.data(), end, [](char c) { return c == '.' || c == 'e'; }))
    end = std::copy_n(".0", 2, end);
  literal({digits.data(), end});
}

void JsonWriter::literal(std::string_view text) {
  // The stream's checks cost more than a comma does. The write that follows makes them.
  if (std::exchange(needsComma_, true)) out_.rdbuf()->sputc(',');
  out_.write(text.data(), static_cast<std::streamsize>(text.size()));
}

void JsonWriter::open(char bracket) {
  literal({&bracket, 1});
  needsComma_ = false;
}

void JsonWriter::close(char bracket) {
  out_ << bracket;
  needsComma_ = true;
}

}  // namespace loupe
