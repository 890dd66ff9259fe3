#pragma once

#include "model/meaning/encoding/encoder.h"

namespace loupe {

/// For the tokenizer beside a model's weights: tokenizer.json, or else a SentencePiece model or vocab.txt.
/// Throws UnknownTokenizer, or an Error if the file is faulty.
Encoder folderEncoder(const Tokenizer& tokenizer, const Checkpoint& checkpoint, const SideFiles& files);

/// The bytes of its precompiled map of characters. Empty if it has none.
std::string characterMapOf(const Tokenizer& tokenizer, const SideFiles& files);

}  // namespace loupe
