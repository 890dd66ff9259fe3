#pragma once

#include "model/meaning/tokenizer/tokenizer.h"

namespace loupe {

/// A token with a part to play.
struct TokenRole {
  std::string_view title;    ///< "EOS"
  std::string_view inFiles;  ///< as in "eos_token" and "eos_token_id"
  std::string_view inGguf;   ///< as in "tokenizer.ggml.eos_token_id"

  std::string ggufKey() const;
};

inline constexpr TokenRole kBos{"BOS", "bos", "bos"};
inline constexpr TokenRole kEos{"EOS", "eos", "eos"};
inline constexpr std::array kTokenRoles{kBos,
                                        kEos,
                                        TokenRole{"padding", "pad", "padding"},
                                        TokenRole{"unknown", "unk", "unknown"},
                                        TokenRole{"separator", "sep", "seperator"},
                                        TokenRole{"end-of-turn", "eot", "eot"}};

struct StatedToken {
  int64_t id = 0;
  std::string source;  ///< "eos_token in tokenizer_config.json"
};

/// Every id that the model gives that role. The first is the one that a converter takes.
std::vector<StatedToken> tokensFor(const TokenRole& role, const Checkpoint& checkpoint,
                                   const SideFiles& files, const Tokenizer& tokenizer);

/// The class of transformers that tokenizer_config.json names, in lower case and without "Tokenizer": "gpt2".
std::string tokenizerClassOf(const SideFiles& files);

/// The texts of a folder's special tokens as transformers takes them, by names such as "eos_token" and
/// "image_token".
std::map<std::string, std::string> specialTokensOf(const SideFiles& files);

struct ChatTemplate {
  std::string text;  ///< with plain line ends
  std::string source;

  /// Under which it is listed as metadata.
  std::string key() const { return source.ends_with(".json") ? sideKey(source, "chat_template") : source; }
};

/// Each copy of the default template. The first is the one that a converter takes.
std::vector<ChatTemplate> chatTemplatesOf(const Checkpoint& checkpoint, const SideFiles& files);

/// Whether a text under this key of a GGUF or a side file is a template.
inline bool holdsChatTemplate(std::string_view key) {
  return key.find("chat_template") != std::string_view::npos;
}

inline constexpr const char* kDefaultTemplate = "default";
/// A chat with tools gets this one, if there is one.
inline constexpr const char* kToolTemplate = "tool_use";

/// A name has only letters, digits and underscores, as in a GGUF's key.
using NamedTemplates = std::map<std::string, ChatTemplate>;

/// The templates that are in force. In a folder, any file of a template overrules all those in the settings.
NamedTemplates namedTemplatesOf(const Checkpoint& checkpoint, const SideFiles& files);

}  // namespace loupe
