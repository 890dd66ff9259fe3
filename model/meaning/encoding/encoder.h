#pragma once

#include "model/base/work/work.h"
#include "model/meaning/encoding/added_tokens.h"
#include "model/meaning/encoding/normalisers.h"
#include "model/meaning/encoding/splitters.h"
#include "model/meaning/encoding/word_models.h"

namespace loupe {

/// A tokenizer that may be sound, but has a part that is not known here. So nothing is known of its ids.
class UnknownTokenizer : public Error {
public:
  using Error::Error;
};

/// The tokens that go around each text, such as BOS and EOS.
struct Framing {
  TokenIds before;
  TokenIds after;

  bool operator==(const Framing&) const = default;
};

/// Turns text into ids, in the order of its members. Any thread may use it.
struct Encoder {
  /// The library whose ids it gives.
  enum class Library : uint8_t { Tokenizers, LlamaCpp, SentencePiece };

  Library library = Library::Tokenizers;
  VocabularyPtr vocabulary;

  AddedTokens addedTokens;
  std::vector<Normaliser> normalisers;
  /// Those that are looked for in the normalised text.
  AddedTokens normalisedTokens;
  std::vector<Splitter> splitters;
  WordModel model;
  /// Nothing if the files do not say.
  std::optional<Framing> framing;

  /// Without the framing. Special tokens in the text are parsed. Throws an Error if the text is past the
  /// limit.
  TokenIds encode(std::string_view text, const Work& work = {}) const;
  /// With the framing.
  TokenIds encodeFramed(std::string_view text, const Work& work = {}) const;
  std::string normalise(std::string_view text) const;
  /// "tokenizers", "llama.cpp" or "SentencePiece"
  std::string_view libraryName() const;

private:
  void encodeWords(Word whole, TokenIds& ids, const Work& work) const;
};

}  // namespace loupe
