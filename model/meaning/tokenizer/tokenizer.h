#pragma once

#include "model/base/tensor/checkpoint.h"
#include "model/meaning/side_files/side_files.h"

namespace loupe {

inline constexpr std::string_view kTokenTypesKey = "tokenizer.ggml.token_type";

/// Numbered as GGUF numbers them.
enum class TokenType : uint8_t { Normal = 1, Unknown, Control, UserDefined, Unused, Byte };

struct Token {
  std::string text;  ///< as stored
  TokenType type = TokenType::Normal;
  std::optional<Scalar> score;
  /// Whether only a list of added tokens has it, so that no word is ever cut into it.
  bool isOnlyAdded = false;
  /// Whether it is an added token that is found in a text only where its neighbours allow.
  bool needsContext = false;

  bool isSpecial() const { return type >= TokenType::Unknown && type <= TokenType::UserDefined; }
};

struct Tokenizer {
  std::string origin;  ///< a file's name, or a metadata key
  int64_t size = 0;    ///< one more than the highest id
  /// Whether each byte is stored as a stand-in character, as a space is as "Ġ".
  bool isByteLevel = false;
  bool hasScores = false;
  std::function<Token(int64_t id)> at;
  /// Each is two tokens with a space between. Null if none are listed.
  MetadataArrayPtr merges;
  /// As GGUF names it: "gpt2", "llama". Empty for a side file.
  std::string model;
  /// The text of tokenizer.json without its vocabulary and merges. Null for any other origin.
  std::shared_ptr<const std::string> steps;

  /// The bytes that the token adds to a text.
  std::string spelling(const Token& token) const;
};

/// From GGUF's keys, else tokenizer.json, else vocab.json, vocab.txt or a SentencePiece model, with the
/// tokens that are added to it.
std::optional<Tokenizer> readTokenizer(const Checkpoint& checkpoint, const SideFiles& files);

/// From one of those files besides tokenizer.json. Nothing if it is absent or faulty.
std::optional<Tokenizer> readLoneTokenizer(const SideFiles& files, const std::string& name);

/// Each byte as the character that stands for it in a byte-level vocabulary.
std::string withStandIns(std::string_view bytes);
/// Writes a merge as GGUF does: with a space between the tokens, and a stand-in for any within them.
void appendMerge(std::string& text, std::string_view left, std::string_view right);

MetadataArrayPtr tokenTextsOf(const Tokenizer& tokenizer);

/// The names of the numbers that a GGUF key enumerates, from 0; some may be empty. Empty for any other key.
std::vector<std::string_view> enumerationOf(std::string_view key);
/// Whether the value of a GGUF key or a setting is a token's id.
inline bool namesAToken(std::string_view key) {
  return key.ends_with("_token_id");
}
/// The name of a number that a GGUF key enumerates, or the text of a token that it names; else empty. For an
/// array, `value` is one item.
std::string meaningOf(const Checkpoint& checkpoint, std::string_view key, const MetadataValue& value);

/// "15 (Q4_K_M)"
std::string explainedText(const Checkpoint& checkpoint, std::string_view key, const MetadataValue& value,
                          size_t maxBytes);

std::string_view nameOf(TokenType type);

}  // namespace loupe
