#pragma once

#include "model/answers/health/examination.h"

namespace loupe {

/// What the default template makes of a plain conversation. All is empty if it makes nothing of one.
struct RenderedTurns {
  /// Of a question, an answer and another question.
  std::string whole;
  /// What follows an answer at the end of a conversation.
  std::string afterLastAnswer;
  /// What lies between an answer and the next question.
  std::string afterEarlierAnswer;
};

/// Renders the built-in conversations, and adds the findings that need no vocabulary.
RenderedTurns checkTemplates(Examination& examined);

}  // namespace loupe
