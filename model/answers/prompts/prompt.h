#pragma once

#include "model/answers/prompts/chat.h"
#include "model/meaning/tokenizer/chat_settings.h"

namespace loupe {

/// What a user gives a model.
struct PromptInput {
  std::string text;
  /// In place of the text.
  std::optional<Chat> chat;
  /// The source of a template, in place of the model's own.
  std::optional<std::string> chatTemplate;
  /// Chooses among the model's own. If it is empty, a chat with tools gets "tool_use", and any other
  /// "default".
  std::string templateName;
};

/// What the model gets.
struct Prompt {
  /// The text as it was given, or the chat as it was rendered.
  std::string text;
  /// If it is set, there is no text.
  std::optional<jinja::TemplateError> templateError;
  TokenIds ids;
  /// Why there are no ids for the text, if there are none.
  std::string obstacle;
  /// Whose ids they are: "tokenizers", "llama.cpp" or "SentencePiece".
  std::string_view library;
};

/// The name of the one that the input gets, which need not be there.
std::string templateNameFor(const PromptInput& input, const NamedTemplates& templates);

/// Throws an Error if a chat is given and there is no template for it.
Prompt promptOf(const Model& model, const PromptInput& input, const std::tm& now, const Work& work = {});

/// The position of the first id that differs, which may be the end of the shorter list.
std::optional<int64_t> firstDifference(const TokenIds& left, const TokenIds& right);

/// As the vocabulary stores it. Empty for an id that it lacks.
Token tokenWithId(const Model& model, TokenId id);
/// The bytes that it adds to a text.
std::string spellingOf(const Model& model, TokenId id);

}  // namespace loupe
