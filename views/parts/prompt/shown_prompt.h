#pragma once

#include <QString>

#include "model/answers/prompts/prompt.h"

namespace loupe {

/// A prompt with all that showing it needs, so that the UI thread need not ask the model.
struct ShownPrompt {
  struct Piece {
    TokenId id = 0;
    /// What it reads as, with its blanks made visible.
    QString text;
    /// As the vocabulary stores it.
    QString stored;
    TokenType type = TokenType::Normal;
    bool isSpecial = false;
    bool endsLine = false;
  };

  Prompt prompt;
  /// Why there is no prompt at all, if there is none.
  QString refusal;
  /// The tokens from `firstShown` on. A very long prompt has only some of them.
  std::vector<Piece> pieces;
  int64_t firstShown = 0;
  /// The position of the first id in which it differs from the other of a pair.
  std::optional<int64_t> difference;

  bool hasIds() const { return refusal.isEmpty() && !prompt.templateError && prompt.obstacle.empty(); }
};

/// Laying more out would stall the window.
inline constexpr int64_t kMostPieces = 10'000;

/// A worker must have read the model's tokenizer before.
ShownPrompt::Piece pieceOf(const Model& model, TokenId id);

/// For one model or two. It is for a worker. A template in the input stands in for the first model's alone.
std::vector<ShownPrompt> showPrompts(const std::vector<ModelPtr>& models, PromptInput input,
                                     const Work& work);

}  // namespace loupe
