#pragma once

#include "model/meaning/encoding/vocabulary.h"

/// The ways to cut one word into tokens. Each takes time in step with the word's length, times its logarithm
/// at most.
namespace loupe {

/// Adds the word's tokens.
using WordModel = std::function<void(std::string_view word, TokenIds&)>;

/// What becomes of a piece that is no token. With neither bytes nor a token for it, it is dropped.
struct Fallback {
  enum class Bytes : uint8_t {
    Never,
    IfAllAreTokens,  ///< as "<0x0A>"
    Always,          ///< as that or as the byte itself, and else dropped
  };

  Bytes bytes = Bytes::Never;
  std::optional<TokenId> unknown;
  /// Whether a run of such pieces gives one unknown token.
  bool fusesUnknown = false;
};

struct PairEncoding {
  Fallback fallback;
  /// Says of a word that is a token whether it is taken as that, without merging.
  std::function<bool(std::string_view word)> takesWhole;
  /// What marks a piece that is not a word's first, and one that is its last.
  std::string prefix;
  std::string suffix;
  /// Whether a character with no token goes before the merging, so that its neighbours may merge.
  bool dropsUnknownFirst = false;
};

/// BPE: merges neighbours in the order of the list of merges.
WordModel mergeByRank(VocabularyPtr vocabulary, PairEncoding options);
/// SentencePiece's BPE: merges the neighbours whose joint token has the highest score.
WordModel mergeByScore(VocabularyPtr vocabulary, Fallback fallback);

/// Whether a token's type matters to Unigram. It does for SentencePiece and llama.cpp, and not for
/// tokenizers.
enum class TokenTypes : uint8_t { Ignored, Heeded };

/// Unigram: the tokens whose scores have the highest sum.
WordModel mostLikelyPieces(VocabularyPtr vocabulary, Fallback fallback, TokenTypes types);

struct WordPiece {
  std::optional<TokenId> unknown;
  std::string prefixOfFirst;
  std::string prefixOfLater;
  /// A longer word is unknown.
  int64_t mostCharacters = INT64_MAX;
};

/// WordPiece: the longest token at each place. A word that cannot be cut so is one unknown token.
WordModel longestPieces(VocabularyPtr vocabulary, WordPiece options);

}  // namespace loupe
