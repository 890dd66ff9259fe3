#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

/// The steps that change a text before it is cut into words. Each takes and gives valid UTF-8.
namespace loupe {

using Normaliser = std::function<std::string(std::string_view)>;

/// What SentencePiece writes for a space.
inline constexpr std::string_view kSpaceMark = "▁";

/// SentencePiece's precompiled map: a double-array trie of texts, and what replaces each.
class CharacterMap {
public:
  struct Replacement {
    /// How many bytes it replaces.
    size_t length = 0;
    std::string_view text;
  };

  /// With no bytes, it replaces nothing. Throws an Error if they are cut short.
  explicit CharacterMap(std::string bytes);

  /// For each entry that the text starts with, the shortest first.
  std::vector<Replacement> replacementsAt(std::string_view text) const;

private:
  uint32_t unitAt(size_t index) const;

  std::string bytes_;
  size_t units_ = 0;
};

/// As tokenizers applies the map: to each grapheme, or else to its characters.
Normaliser mapGraphemes(CharacterMap map);

struct SpaceRules {
  /// Whether a space goes before the text, so that its first word is like the others.
  bool addsPrefix = true;
  /// Whether the text is stripped of spaces, and each run of them within it becomes one.
  bool collapses = true;
  /// Whether a text of nothing but spaces gets the prefix too.
  bool prefixesBlank = true;
};

/// As SentencePiece and llama.cpp do it: the longest entry of the map at each place, and then marks for
/// spaces.
Normaliser mapAndMarkSpaces(CharacterMap map, SpaceRules rules);

struct BertRules {
  bool cleans = true;
  bool spacesChinese = true;
  bool stripsAccents = true;
  bool lowers = true;
};

Normaliser normaliseForBert(BertRules rules);
/// As release b9222 of llama.cpp does it. Of a character's decomposition it keeps only the first part, which
/// mangles Hangul, and it keeps an accent that is a character of its own.
Normaliser normaliseForGgmlBert(BertRules rules);

/// The characters that BERT takes for words by themselves.
inline constexpr std::string_view kBertPunctuation = R"([\p{P}!-/:-@\[-`{-~])";

std::string withSpacesAs(std::string_view mark, std::string_view text);

}  // namespace loupe
