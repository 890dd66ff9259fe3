#include "model/base/text/unicode.h"

#include <utf8proc.h>
#include <algorithm>
#include <array>

namespace loupe {
namespace {

using CodePoints = std::vector<utf8proc_int32_t>;

utf8proc_int32_t signedCode(char32_t code) {
  return static_cast<utf8proc_int32_t>(code);
}

bool isAscii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return static_cast<uint8_t>(byte) < 0x80; });
}

CodePoints decomposed(std::string_view text, int options) {
  CodePoints codes;
  codes.reserve(text.size());
  // The longest decomposition, that of U+FDFA, has 18 characters.
  std::array<utf8proc_int32_t, 32> parts{};
  for (const Character character : Characters(text)) {
    const auto count = utf8proc_decompose_char(signedCode(character.code), parts.data(), parts.size(),
                                               static_cast<utf8proc_option_t>(options), nullptr);
    codes.insert(codes.end(), parts.begin(), parts.begin() + count);
  }
  return codes;
}

/// utf8proc_decompose would do this too, but takes quadratic time on a long run of accents.
void sortAccents(CodePoints& codes) {
  const auto classOf = [](utf8proc_int32_t code) { return utf8proc_get_property(code)->combining_class; };
  for (auto start = codes.begin(); start != codes.end();) {
    const auto end = std::ranges::find(start, codes.end(), 0, classOf);
    if (end - start > 1) std::ranges::stable_sort(start, end, {}, classOf);
    start = end == codes.end() ? end : end + 1;
  }
}

std::string textOf(const CodePoints& codes) {
  std::string text;
  text.reserve(codes.size());
  for (const utf8proc_int32_t code : codes) text += utf8Of(code);
  return text;
}

}  // namespace

Character firstCharacter(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
  if (length <= 0) return {kReplacementCharacter, text.substr(0, 1)};
  return {static_cast<char32_t>(code), text.substr(0, length)};
}

Character lastCharacter(std::string_view text) {
  for (size_t length = 2; length <= std::min<size_t>(4, text.size()); ++length)
    if (const Character last = firstCharacter(text.substr(text.size() - length)); last.bytes.size() == length)
      return last;
  return firstCharacter(text.substr(text.size() - 1));
}

int64_t countCharacters(std::string_view text) {
  int64_t count = 0;
  for ([[maybe_unused]] const Character character : Characters(text)) ++count;
  return count;
}

std::string utf8Of(char32_t code) {
  std::array<uint8_t, 4> bytes{};
  return {bytes.begin(), bytes.begin() + utf8proc_encode_char(signedCode(code), bytes.data())};
}

std::string asValidUtf8(std::string_view text) {
  std::string valid;
  valid.reserve(text.size());
  for (const Character character : Characters(text))
    valid += character.code == kReplacementCharacter ? "\uFFFD" : character.bytes;
  return valid;
}

std::string_view categoryOf(char32_t code) {
  return utf8proc_category_string(signedCode(code));
}

bool isWhiteSpace(char32_t code) {
  if (code < 0x80) return code == ' ' || (code >= '\t' && code <= '\r');
  return code == 0x85 || categoryOf(code).starts_with('Z');
}

char32_t simpleLower(char32_t code) {
  return utf8proc_tolower(signedCode(code));
}

char32_t simpleUpper(char32_t code) {
  return utf8proc_toupper(signedCode(code));
}

char32_t simpleTitle(char32_t code) {
  return utf8proc_totitle(signedCode(code));
}

std::string lowerCharacters(std::string_view text) {
  std::string lower;
  lower.reserve(text.size());
  for (const Character character : Characters(text))
    lower += character.code == U'İ' ? "i\u0307" : utf8Of(simpleLower(character.code));
  return lower;
}

std::string caseFolded(std::string_view text) {
  return textOf(decomposed(text, UTF8PROC_CASEFOLD));
}

std::string normalised(std::string_view text, NormalForm form) {
  if (isAscii(text)) return std::string(text);
  const bool isCompatible = form == NormalForm::Nfkc || form == NormalForm::Nfkd;
  CodePoints codes = decomposed(text, UTF8PROC_DECOMPOSE | (isCompatible ? UTF8PROC_COMPAT : 0));
  sortAccents(codes);
  if (form == NormalForm::Nfc || form == NormalForm::Nfkc) {
    // NOLINTNEXTLINE(*EnumCastOutOfRange): the library's options are flags
    const auto composing = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    codes.resize(utf8proc_normalize_utf32(codes.data(), std::ssize(codes), composing));
  }
  return textOf(codes);
}

std::vector<std::string_view> graphemesOf(std::string_view text) {
  std::vector<std::string_view> graphemes;
  utf8proc_int32_t state = 0;
  char32_t previous = 0;
  for (const Character character : Characters(text)) {
    const bool starts = graphemes.empty() || utf8proc_grapheme_break_stateful(
                                                 signedCode(previous), signedCode(character.code), &state);
    if (starts)
      graphemes.push_back(character.bytes);
    else
      graphemes.back() = {graphemes.back().data(), graphemes.back().size() + character.bytes.size()};
    previous = character.code;
  }
  return graphemes;
}

}  // namespace loupe
