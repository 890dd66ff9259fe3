#pragma once

#include "model/meaning/tokenizer/tokenizer.h"

namespace loupe {

/// The pieces of a SentencePiece model, in the order of their ids. Empty for a file of another kind, such as
/// tiktoken's, which goes by the same name. Throws an Error if it is damaged.
std::vector<Token> readSentencePieces(std::string_view bytes);

/// How a SentencePiece model treats a text. The defaults are those of its format.
struct SentencePieceRules {
  enum class Kind : uint8_t { Unigram, Bpe, Other };

  Kind kind = Kind::Unigram;
  bool fallsBackOnBytes = false;
  std::string characterMap;
  bool addsPrefix = true;
  bool collapsesSpaces = true;
};

SentencePieceRules readSentencePieceRules(std::string_view bytes);

}  // namespace loupe
