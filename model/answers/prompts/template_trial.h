#pragma once

#include "model/answers/prompts/chat.h"

namespace loupe {

/// What rendering the built-in conversations with two templates shows.
struct TemplateTrial {
  enum class Outcome : uint8_t {
    Alike,       ///< they gave the same, and differ only in parts that were run
    Differs,     ///< the converted one gave another text for `example`, or none
    Untried,     ///< they gave the same, but differ in a part that no conversation reached
    NotChecked,  ///< one of them cannot be run here
  };

  Outcome outcome = Outcome::Alike;
  std::optional<ReadyChat> example;
  /// For people: how the texts differ, or what was not tried.
  std::string detail;
};

/// A template, and what its own loader gives it.
struct LoadedTemplate {
  std::string_view text;
  ChatContext context;
};

/// `addedStart` is the BOS that the converted side's loader puts before a prompt that lacks it, if it does.
TemplateTrial tryTemplates(const LoadedTemplate& source, const LoadedTemplate& converted,
                           std::string_view addedStart = {});

/// The special tokens that a template reads and that the other context gives otherwise, with the template's
/// own texts for them. A text is empty where its loader gives none.
std::map<std::string, std::string> tokensThatDiffer(const LoadedTemplate& source, const ChatContext& other);

}  // namespace loupe
