#pragma once

#include "model/meaning/encoding/vocabulary.h"

namespace loupe {

/// A token that is found in a text as it is written, before the rest is cut into words.
struct AddedToken {
  TokenId id = 0;
  std::string text;
  /// Whether it takes the white space on that side with it.
  bool stripsLeft = false;
  bool stripsRight = false;
  /// Whether it counts only with no letter or digit beside it.
  bool isSingleWord = false;
};

/// An added token, or else the text between two.
struct Fragment {
  std::optional<TokenId> token;
  std::string_view text;
};

class AddedTokens {
public:
  /// Which of two tokens that overlap in a text is taken.
  enum class Rule : uint8_t {
    Leftmost,  ///< as in tokenizers: the one that starts first, and of those the longest
    Longest,   ///< as in llama.cpp, where also only ASCII counts as white space
  };

  AddedTokens() = default;
  explicit AddedTokens(std::vector<AddedToken> tokens, Rule rule = Rule::Leftmost);

  std::vector<Fragment> cut(std::string_view text) const;

private:
  struct Occurrence {
    size_t start = 0;
    const AddedToken* token = nullptr;

    size_t end() const { return start + token->text.size(); }
  };

  /// Adds the tokens that start there, the shortest first.
  void addOccurrencesAt(std::string_view text, size_t start, std::vector<Occurrence>& found) const;
  std::vector<Occurrence> leftmostIn(std::string_view text) const;
  std::vector<Occurrence> longestIn(std::string_view text) const;
  bool isSpace(char32_t code) const;
  /// With the white space that it strips, but not before `earliest`.
  std::pair<size_t, size_t> reachOf(const Occurrence& occurrence, std::string_view text,
                                    size_t earliest) const;

  /// In the order of their texts.
  std::vector<AddedToken> tokens_;
  std::array<bool, 256> startsToken_{};
  Rule rule_ = Rule::Leftmost;
};

}  // namespace loupe
