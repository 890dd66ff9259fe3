#pragma once

#include <map>

#include "model/meaning/tokenizer/chat_settings.h"

namespace loupe {

/// What a model's settings and chat template do with its tokens.
struct TokenUses {
  /// Text in the template that is written like a special token, such as "<|im_end|>".
  struct Marker {
    std::string text;
    std::optional<int64_t> id;  ///< nothing if the vocabulary lacks it
  };

  std::optional<ChatTemplate> chatTemplate;
  std::vector<Marker> markers;
  /// Those at which the settings end an answer.
  std::vector<int64_t> stops;
  /// The key that gives the first of them.
  std::string stopSource;
  /// Of each token that has a use: "BOS", "EOS", "PAD", "stop", "in the template".
  std::map<int64_t, std::vector<std::string>> labels;
};

/// `rendered` is a prompt from its template, which may put markers together from their parts.
TokenUses findTokenUses(const Checkpoint& checkpoint, const SideFiles& files, const Tokenizer& tokenizer,
                        std::string_view rendered);

/// generate() takes its stop tokens and its sampling from this file alone. Empty if there is none.
std::string fileOfGenerationSettings(const SideFiles& files);

/// Whether llama.cpp stops at a token of this text, whatever the settings say.
bool alwaysStopsGgml(std::string_view text);
/// Whether a marker is one that chat formats end a turn with.
bool endsATurn(std::string_view marker);

}  // namespace loupe
