#pragma once

#include "model/meaning/tokenizer/tokenizer.h"

namespace loupe {

/// The pieces of a SentencePiece model, in the order of their ids. Empty for a file of another kind, such as
/// tiktoken's, which goes by the same name. Throws an Error if it is damaged.
std::vector<Token> readSentencePieces(std::string_view bytes);

}  // namespace loupe
