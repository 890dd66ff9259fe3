#pragma once

#include "model/meaning/jinja/template.h"
#include "model/meaning/open/model.h"

namespace loupe {

/// A conversation: a JSON object with `messages`. Its other keys are the template's variables.
class Chat {
public:
  /// Throws an Error that names `subject`.
  static Chat parse(std::string_view json, std::string_view subject);
  explicit Chat(JsonTree json) : json_(std::move(json)) {}

  const JsonTree& json() const { return json_; }
  /// As a person would write it, with a line for each message.
  std::string text() const;
  bool hasTools() const { return json_["tools"].kind != JsonTree::Kind::Plain; }
  Chat with(const std::string& variable, MetadataValue value) const;
  /// Without the messages from that one on.
  Chat cutAt(size_t message) const;

private:
  JsonTree json_;
};

struct ReadyChat {
  std::string title;
  Chat chat;
};

/// Those of resources/prompts/conversations.json, the simplest first.
const std::vector<ReadyChat>& readyChats();
/// It must be there.
const Chat& readyChat(std::string_view title);
/// A file of resources/prompts, without ".json".
JsonTree builtInPrompts(std::string_view name);
/// The build writes these into the program, each with its name.
std::span<const std::pair<std::string_view, std::string_view>> builtInPromptFiles();

/// What a template gets besides the conversation.
struct ChatContext {
  /// `bos_token` and the like.
  jinja::Namespace specialTokens;
  std::tm now{};

  static ChatContext of(const Model& model);
};

/// What a template made of a conversation.
struct Rendering {
  std::string text;
  std::optional<jinja::TemplateError> error;

  bool has(std::string_view part) const { return text.find(part) != std::string::npos; }
};

/// As transformers' apply_chat_template does it.
Rendering render(const jinja::Template& chatTemplate, const Chat& chat, const ChatContext& context,
                 jinja::Coverage* coverage = nullptr);

}  // namespace loupe
