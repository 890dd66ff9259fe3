#pragma once

#include "model/base/json/json_tree.h"
#include "model/meaning/encoding/encoder.h"

/// The steps of a tokenizer.json, as tokenizers carries them out. Each throws UnknownTokenizer for a type
/// that it does not know, and does nothing for null.
namespace loupe {

void addNormalisers(const JsonTree& normalizer, std::vector<Normaliser>& steps);
void addSplitters(const JsonTree& preTokenizer, std::vector<Splitter>& steps);

/// The bytes of the precompiled map among its steps. Empty if there is none.
std::string characterMapIn(const JsonTree& normalizer);
/// BERT's pre-tokenizer: white space separates words, and each sign of punctuation is one.
void addBertSplitters(std::vector<Splitter>& steps);

bool flagOr(const JsonTree& node, bool otherwise);

}  // namespace loupe
