#include "model/meaning/jinja/python_text.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "model/base/text/text.h"
#include "model/base/text/unicode.h"
#include "model/meaning/jinja/template_error.h"

namespace loupe::jinja {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

class StripTest {
public:
  explicit StripTest(StrippedSet characters) : isOfSpaces_(!characters) {
    for (const Character character : Characters(characters.value_or(""))) codes_.push_back(character.code);
    std::ranges::sort(codes_);
  }

  bool operator()(char32_t code) const {
    return isOfSpaces_ ? isPythonSpace(code) : std::ranges::binary_search(codes_, code);
  }

private:
  bool isOfSpaces_;
  std::vector<char32_t> codes_;
};

/// Knuth, Morris and Pratt's search. The standard's searchers take quadratic time on repetitive text.
size_t endOfFirstMatch(const auto& text, const auto& wanted) {
  if (wanted.size() > text.size()) return kNotFound;
  std::vector<uint32_t> fallbacks(wanted.size());
  const auto advance = [&](uint32_t matched, char byte) {
    while (matched > 0 && wanted[matched] != byte) matched = fallbacks[matched - 1];
    return wanted[matched] == byte ? matched + 1 : 0;
  };
  for (uint32_t at = 1; at < wanted.size(); ++at) fallbacks[at] = advance(fallbacks[at - 1], wanted[at]);
  for (uint32_t at = 0, matched = 0; at < text.size(); ++at) {
    matched = advance(matched, text[at]);
    if (matched == wanted.size()) return at + 1;
  }
  return kNotFound;
}

void addPiece(Pieces& pieces, std::string_view piece) {
  enforce(limits::kTemplateItems, std::ssize(pieces));
  pieces.push_back(piece);
}

bool hasCase(char32_t code) {
  return isAmong(categoryOf(code), "Lu Ll Lt");
}

/// Lowers text that follows `before`. A sigma has a form of its own at the end of a word.
std::string loweredAfter(char32_t before, std::string_view text) {
  std::string lower;
  for (const Character character : Characters(text)) {
    text.remove_prefix(character.bytes.size());
    const bool isFinalSigma =
        character.code == U'Σ' && hasCase(before) && (text.empty() || !hasCase(firstCharacter(text).code));
    lower += isFinalSigma ? "ς" : lowerCharacters(character.bytes);
    before = character.code;
  }
  return lower;
}

/// One character may become several, as "ß" does. Those are the ones that folding expands.
std::string expandedForUpper(const Character& character) {
  const bool mayExpand = character.code >= 0x80 && categoryOf(character.code) != "Lu";
  const std::string folded = mayExpand ? caseFolded(character.bytes) : "";
  return countCharacters(folded) > 1 ? folded : std::string(character.bytes);
}

std::string titleOf(const Character& character) {
  const std::string expanded = expandedForUpper(character);
  const Character first = firstCharacter(expanded);
  return utf8Of(simpleTitle(first.code)) + expanded.substr(first.bytes.size());
}

/// Reads the digits of an escape such as \u00e9 off the start of the text.
std::string takeNumberedCharacter(std::string_view& text, size_t digits, int base) {
  uint32_t code = 0;
  const std::string_view number = text.substr(0, digits);
  const size_t length =
      std::from_chars(number.data(), number.data() + number.size(), code, base).ptr - text.data();
  if ((base == 16 && length < digits) || code > 0x10FFFF)
    throw TemplateError(TemplateError::Kind::Syntax, "a string has a faulty escape");
  if (code >= 0xD800 && code <= 0xDFFF) unsupported("half of a surrogate pair");
  text.remove_prefix(length);
  return utf8Of(code);
}

/// The text starts after the backslash.
std::string takeEscape(std::string_view& text) {
  constexpr std::string_view kLetters = "\\'\"abfnrtv";
  constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
  const char letter = text.front();
  if (letter >= '0' && letter <= '7') return takeNumberedCharacter(text, 3, 8);
  if (letter == 'N' || static_cast<uint8_t>(letter) >= 0x80) unsupported("such an escape in a string");
  text.remove_prefix(1);
  switch (letter) {
    case '\n': return "";
    case 'x': return takeNumberedCharacter(text, 2, 16);
    case 'u': return takeNumberedCharacter(text, 4, 16);
    case 'U': return takeNumberedCharacter(text, 8, 16);
    default: break;
  }
  const size_t known = kLetters.find(letter);
  return known == kNotFound ? std::string{'\\', letter} : std::string{kMeanings[known]};
}

}  // namespace

void append(std::string& text, std::string_view more) {
  enforce(limits::kTemplateBytes, std::ssize(text) + std::ssize(more));
  text += more;
}

bool isPythonSpace(char32_t code) {
  return isWhiteSpace(code) || (code >= 0x1C && code <= 0x1F);
}

std::string_view strippedLeft(std::string_view text, StrippedSet characters) {
  const StripTest strips(characters);
  while (!text.empty() && strips(firstCharacter(text).code))
    text.remove_prefix(firstCharacter(text).bytes.size());
  return text;
}

std::string_view strippedRight(std::string_view text, StrippedSet characters) {
  const StripTest strips(characters);
  while (!text.empty() && strips(lastCharacter(text).code))
    text.remove_suffix(lastCharacter(text).bytes.size());
  return text;
}

std::string_view stripped(std::string_view text, StrippedSet characters) {
  return strippedLeft(strippedRight(text, characters), characters);
}

size_t findText(std::string_view text, std::string_view wanted, size_t from) {
  constexpr size_t kLongestPlainSearch = 64;
  if (wanted.size() <= kLongestPlainSearch) return text.find(wanted, from);
  if (from > text.size()) return kNotFound;
  const size_t end = endOfFirstMatch(text.substr(from), wanted);
  return end == kNotFound ? kNotFound : from + end - wanted.size();
}

size_t findLastText(std::string_view text, std::string_view wanted) {
  if (wanted.empty()) return text.size();
  const size_t end = endOfFirstMatch(text | std::views::reverse, wanted | std::views::reverse);
  return end == kNotFound ? kNotFound : text.size() - end;
}

std::string replaced(std::string_view text, std::string_view old, std::string_view with, int64_t most) {
  std::string result;
  for (; most != 0; --most) {
    const size_t at = findText(text, old);
    if (at == kNotFound) break;
    append(result, text.substr(0, at));
    append(result, with);
    text.remove_prefix(at + old.size());
    if (!old.empty()) continue;
    // The empty text occurs before each character and at the end.
    if (text.empty()) break;
    append(result, firstCharacter(text).bytes);
    text.remove_prefix(firstCharacter(text).bytes.size());
  }
  append(result, text);
  return result;
}

Pieces splitFromLeft(std::string_view text, std::optional<std::string_view> separator, int64_t most) {
  Pieces pieces;
  if (separator) {
    for (size_t at = 0; most != 0 && (at = findText(text, *separator)) != kNotFound; --most) {
      addPiece(pieces, text.substr(0, at));
      text.remove_prefix(at + separator->size());
    }
    addPiece(pieces, text);
    return pieces;
  }
  for (text = strippedLeft(text); !text.empty(); --most) {
    size_t length = 0;
    for (const Character character : Characters(text)) {
      if (most != 0 && isPythonSpace(character.code)) break;
      length += character.bytes.size();
    }
    addPiece(pieces, text.substr(0, length));
    text = strippedLeft(text.substr(length));
  }
  return pieces;
}

Pieces splitFromRight(std::string_view text, std::optional<std::string_view> separator, int64_t most) {
  Pieces pieces;
  if (separator) {
    for (size_t at = 0; most != 0 && (at = findLastText(text, *separator)) != kNotFound; --most) {
      addPiece(pieces, text.substr(at + separator->size()));
      text = text.substr(0, at);
    }
    addPiece(pieces, text);
    return {pieces.rbegin(), pieces.rend()};
  }
  pieces = splitFromLeft(text, std::nullopt, -1);
  if (most < 0 || std::ssize(pieces) <= most) return pieces;
  const auto lastJoined = pieces.end() - most - 1;
  *lastJoined = text.substr(0, lastJoined->data() + lastJoined->size() - text.data());
  return {lastJoined, pieces.end()};
}

std::vector<Line> linesOf(std::string_view text) {
  constexpr std::u32string_view kLineEnds = U"\n\v\f\r\x1C\x1D\x1E\x85\u2028\u2029";
  std::vector<Line> lines;
  while (!text.empty()) {
    size_t length = 0;
    size_t endLength = 0;
    for (const Character character : Characters(text)) {
      if (kLineEnds.find(character.code) != kNotFound) {
        endLength = text.substr(length).starts_with("\r\n") ? 2 : character.bytes.size();
        break;
      }
      length += character.bytes.size();
    }
    enforce(limits::kTemplateItems, std::ssize(lines));
    lines.push_back({text.substr(0, length), text.substr(0, length + endLength)});
    text.remove_prefix(length + endLength);
  }
  return lines;
}

std::string lowered(std::string_view text) {
  return loweredAfter(' ', text);
}

std::string uppered(std::string_view text) {
  std::string upper;
  for (const Character character : Characters(text)) {
    const std::string expanded = expandedForUpper(character);
    for (const Character part : Characters(expanded)) upper += utf8Of(simpleUpper(part.code));
  }
  return upper;
}

std::string capitalised(std::string_view text) {
  if (text.empty()) return "";
  const Character first = firstCharacter(text);
  return titleOf(first) + loweredAfter(first.code, text.substr(first.bytes.size()));
}

std::string titled(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    size_t length = 0;
    for (const Character character : Characters(text)) {
      length += character.bytes.size();
      if (!hasCase(character.code)) break;
    }
    result += capitalised(text.substr(0, length));
    text.remove_prefix(length);
  }
  return result;
}

bool isAllLower(std::string_view text) {
  return text == lowered(text) && text != uppered(text);
}

bool isAllUpper(std::string_view text) {
  return text == uppered(text) && text != lowered(text);
}

std::string htmlEscaped(std::string_view text) {
  std::string escaped(text);
  for (const auto& [sign, entity] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"'", "&#39;"}, {"\"", "&#34;"}})
    escaped = replaced(escaped, sign, entity);
  return escaped;
}

std::string unescaped(std::string_view literal) {
  std::string_view text = literal.substr(1, literal.size() - 2);
  std::string value;
  for (size_t at = text.find('\\'); at != kNotFound; at = text.find('\\')) {
    value += text.substr(0, at);
    text.remove_prefix(at + 1);
    value += takeEscape(text);
  }
  return value.append(text);
}

}  // namespace loupe::jinja
