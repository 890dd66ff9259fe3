#include "model/meaning/encoding/normalisers.h"

#include <algorithm>
#include <array>

#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/base/text/unicode.h"

namespace loupe {
namespace {

constexpr size_t kUnitBytes = 4;

uint32_t littleEndianAt(std::string_view bytes, size_t offset) {
  uint32_t number = 0;
  for (size_t byte = 0; byte < kUnitBytes; ++byte)
    number |= uint32_t{static_cast<uint8_t>(bytes[offset + byte])} << (8 * byte);
  return number;
}

/// The fields of a unit of the trie, as the library Darts-clone packs them.
struct TrieUnit {
  uint32_t bits = 0;

  uint32_t label() const { return bits & 0x8000'00FFU; }
  bool endsEntry() const { return (bits & 0x100U) != 0; }
  uint32_t offset() const { return (bits >> 10U) << ((bits & 0x200U) != 0 ? 8U : 0U); }
  uint32_t value() const { return bits & 0x7FFF'FFFFU; }
};

bool isChinese(char32_t code) {
  constexpr auto kRanges = std::to_array<std::pair<char32_t, char32_t>>({{0x4E00, 0x9FFF},
                                                                         {0x3400, 0x4DBF},
                                                                         {0x20000, 0x2A6DF},
                                                                         {0x2A700, 0x2B81F},
                                                                         {0x2B920, 0x2CEAF},
                                                                         {0xF900, 0xFAFF},
                                                                         {0x2F800, 0x2FA1F}});
  return code >= 0x3400 && std::ranges::any_of(kRanges, [&](const auto& range) {
           return code >= range.first && code <= range.second;
         });
}

bool isInvisible(char32_t code) {
  const std::string_view category = categoryOf(code);
  return code == kReplacementCharacter || (category.front() == 'C' && category != "Cn");
}

std::string cleaned(std::string_view text, const BertRules& rules) {
  std::string result;
  for (const auto [code, bytes] : Characters(text)) {
    const bool isLayout = code == '\t' || code == '\n' || code == '\r';
    if (rules.cleans && !isLayout && isInvisible(code)) continue;
    if (rules.cleans && isWhiteSpace(code))
      result += ' ';
    else if (rules.spacesChinese && isChinese(code))
      result.append(" ").append(bytes).append(" ");
    else
      result += bytes;
  }
  return result;
}

std::string withoutAccents(std::string_view text) {
  const std::string decomposed = normalised(text, NormalForm::Nfd);
  std::string result;
  for (const auto [code, bytes] : Characters(decomposed))
    if (code < 0x80 || categoryOf(code) != "Mn") result += bytes;
  return result;
}

void appendMapped(std::string& result, std::string_view text) {
  limits::kNormalisedBytes.enforce(result.size() + text.size());
  result += text;
}

std::string withSpacesCollapsed(std::string_view text) {
  std::string result;
  for (const std::string_view word : split(text, ' '))
    if (!word.empty()) result.append(" ").append(word);
  return result;
}

}  // namespace

CharacterMap::CharacterMap(std::string bytes) : bytes_(std::move(bytes)) {
  if (bytes_.empty()) return;
  if (bytes_.size() < kUnitBytes || littleEndianAt(bytes_, 0) > bytes_.size() - kUnitBytes)
    throw Error("the tokenizer's map of characters is cut short");
  units_ = littleEndianAt(bytes_, 0) / kUnitBytes;
}

uint32_t CharacterMap::unitAt(size_t index) const {
  if (index >= units_) throw Error("the tokenizer's map of characters is damaged");
  return littleEndianAt(bytes_, (1 + index) * kUnitBytes);
}

std::vector<CharacterMap::Replacement> CharacterMap::replacementsAt(std::string_view text) const {
  // Real entries have a few characters. A damaged trie may have a circle.
  constexpr size_t kLongestEntry = 100;
  std::vector<Replacement> found;
  if (units_ == 0) return found;
  const std::string_view texts = std::string_view(bytes_).substr((1 + units_) * kUnitBytes);
  size_t node = TrieUnit{unitAt(0)}.offset();
  for (size_t length = 0; const char each : text.substr(0, kLongestEntry)) {
    const auto byte = static_cast<uint8_t>(each);
    const TrieUnit unit{unitAt(node ^= byte)};
    if (byte == 0 || unit.label() != byte) break;
    node ^= unit.offset();
    ++length;
    if (!unit.endsEntry()) continue;
    const std::string_view rest =
        texts.substr(std::min<size_t>(TrieUnit{unitAt(node)}.value(), texts.size()));
    found.push_back({length, rest.substr(0, rest.find('\0'))});
  }
  return found;
}

Normaliser mapGraphemes(CharacterMap map) {
  return [map = std::move(map)](std::string_view text) {
    constexpr size_t kLongestGrapheme = 5;
    std::string result;
    // The first entry that fits replaces the whole, even if it covers only the start.
    const auto addReplacement = [&](std::string_view part) {
      const auto replacements = map.replacementsAt(part);
      if (!replacements.empty()) appendMapped(result, replacements.front().text);
      return !replacements.empty();
    };
    for (const std::string_view grapheme : graphemesOf(text)) {
      if (grapheme.size() <= kLongestGrapheme && addReplacement(grapheme)) continue;
      for (const Character character : Characters(grapheme))
        if (grapheme.size() == 1 || !addReplacement(character.bytes)) result += character.bytes;
    }
    return asValidUtf8(result);
  };
}

Normaliser mapAndMarkSpaces(CharacterMap map, SpaceRules rules) {
  return [map = std::move(map), rules](std::string_view text) {
    std::string mapped;
    while (!text.empty()) {
      const auto replacements = map.replacementsAt(text);
      const std::string_view same = firstCharacter(text).bytes;
      const auto [length, replacement] =
          replacements.empty() ? CharacterMap::Replacement{same.size(), same} : replacements.back();
      appendMapped(mapped, replacement);
      text.remove_prefix(length);
    }
    std::string spaced = rules.collapses ? withSpacesCollapsed(mapped) : " " + mapped;
    const bool isBlank = mapped.find_first_not_of(' ') == std::string::npos;
    if (!rules.addsPrefix || (isBlank && !rules.prefixesBlank)) spaced.erase(0, 1);
    return withSpacesAs(kSpaceMark, asValidUtf8(spaced));
  };
}

Normaliser normaliseForBert(BertRules rules) {
  return [rules](std::string_view text) {
    std::string result = cleaned(text, rules);
    if (rules.stripsAccents) result = withoutAccents(result);
    return rules.lowers ? lowerCharacters(result) : result;
  };
}

Normaliser normaliseForGgmlBert(BertRules rules) {
  return [rules](std::string_view text) {
    std::string result;
    for (const Character character : Characters(text)) {
      char32_t code = character.code;
      if (rules.stripsAccents && code >= 0x80)
        code = firstCharacter(normalised(character.bytes, NormalForm::Nfd)).code;
      result += isWhiteSpace(code) ? " " : utf8Of(rules.lowers ? simpleLower(code) : code);
    }
    return cleaned(result, rules);
  };
}

std::string withSpacesAs(std::string_view mark, std::string_view text) {
  std::string marked;
  marked.reserve(text.size());
  for (const char& byte : text) marked += byte == ' ' ? mark : std::string_view(&byte, 1);
  return marked;
}

}  // namespace loupe
