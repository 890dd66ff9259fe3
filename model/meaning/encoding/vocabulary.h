#pragma once

#include "model/meaning/tokenizer/tokenizer.h"

namespace loupe {

using TokenId = int32_t;
using TokenIds = std::vector<TokenId>;

/// Numbers by their texts. It takes no allocation for each, since a tokenizer has half a million.
class TextIndex {
public:
  explicit TextIndex(int64_t capacity);

  /// Replaces any number that the text has.
  void set(std::string_view text, int32_t number);
  std::optional<int32_t> find(std::string_view text) const;

private:
  struct Slot {
    uint32_t hash = 0;
    int32_t number = -1;
    uint32_t start = 0;
    uint32_t length = 0;
  };

  /// The slot that has the text, or the free one where it belongs.
  size_t slotFor(std::string_view text, uint32_t hash) const;

  std::vector<Slot> slots_;
  std::string texts_;
};

/// A tokenizer's tokens and merges, to be looked up by their texts.
class Vocabulary {
public:
  struct Special {
    TokenId id = 0;
    Token token;
  };

  explicit Vocabulary(const Tokenizer& tokenizer);

  TokenId size() const { return static_cast<TokenId>(types_.size()); }
  /// Among the tokens that words are cut into, which excludes those that were only added.
  std::optional<TokenId> find(std::string_view text) const { return ids_.find(text); }
  /// The token "<0x0A>" for a line feed, and so on.
  std::optional<TokenId> findByte(char byte) const;
  /// The lower a merge's rank, the sooner it is made.
  std::optional<int32_t> rankOfMerge(std::string_view left, std::string_view right) const;
  TokenType typeOf(TokenId id) const { return types_[id]; }
  double scoreOf(TokenId id) const { return scores_.empty() ? 0 : scores_[id]; }
  /// Every length in bytes that a token has, the shortest first.
  const std::vector<size_t>& lengths() const { return lengths_; }
  const std::vector<Special>& specials() const { return specials_; }
  /// How many tokens `find` knows.
  TokenId countFindable() const { return findable_; }

private:
  void indexMerges(const Tokenizer& tokenizer);

  TextIndex ids_;
  TextIndex ranks_;
  std::vector<TokenType> types_;
  std::vector<double> scores_;
  std::vector<size_t> lengths_;
  std::vector<Special> specials_;
  TokenId findable_ = 0;
};

using VocabularyPtr = std::shared_ptr<const Vocabulary>;

}  // namespace loupe
