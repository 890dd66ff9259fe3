#pragma once

#include <map>

#include "model/base/facts/facts.h"
#include "model/meaning/encoding/encoder.h"

namespace loupe {

/// Values to take in place of a GGUF's own, by the keys' names after "tokenizer.ggml.".
using TokenizerKeys = std::map<std::string, MetadataValue, std::less<>>;

/// Among such values, its bytes are given as a text.
inline constexpr const char* kCharacterMapKey = "precompiled_charsmap";

/// What llama.cpp does with a GGUF's keys, and without those that it lacks. The vocabulary is that GGUF's.
/// Throws UnknownTokenizer, or an Error if llama.cpp would refuse the keys.
Encoder ggufEncoder(const Checkpoint& gguf, VocabularyPtr vocabulary, const TokenizerKeys& instead = {});

/// The id that llama.cpp takes for a role such as "bos": the stated one, or else its default for that kind of
/// tokenizer. An id past the vocabulary counts as absent.
std::optional<TokenId> ggufTokenFor(const Checkpoint& gguf, std::string_view role, int64_t tokens,
                                    const TokenizerKeys& instead = {});

/// A GGUF has no key for the white space that special tokens take with them, so llama.cpp goes by the model's
/// names. This is the row of resources/facts/tokens.txt that applies, or null.
const Facts::Row* strippingRuleOf(const Checkpoint& gguf);

/// The values of tokenizer.ggml.pre that are known, in groups that split text alike.
std::vector<std::vector<std::string_view>> preTokenizerNames();

/// The bytes of tokenizer.ggml.precompiled_charsmap.
std::string characterMapOf(const Checkpoint& gguf);

}  // namespace loupe
