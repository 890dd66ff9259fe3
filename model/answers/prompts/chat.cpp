#include "model/answers/prompts/chat.h"

#include <algorithm>

#include "model/base/io/system.h"
#include "model/base/text/text.h"
#include "model/base/text/unicode.h"
#include "model/meaning/jinja/python_text.h"
#include "model/meaning/jinja/value_text.h"
#include "model/meaning/tokenizer/chat_settings.h"

namespace loupe {
namespace {

/// transformers finds the end of a message to be continued by adding this to it.
constexpr std::string_view kEndOfMessage = "CONTINUE_FINAL_MESSAGE_TAG";

bool isNull(const JsonTree& node) {
  return node.kind == JsonTree::Kind::Plain && std::holds_alternative<std::monostate>(node.value);
}

/// transformers drops the null fields, and offers the reasoning under both names that templates know it by.
jinja::Dict fieldsOf(const JsonTree& message) {
  const auto names = {"reasoning_content", "thinking", "reasoning"};
  const auto* const reasoning =
      std::ranges::find_if(names, [&](const char* name) { return !isNull(message[name]); });
  jinja::Dict fields;
  if (reasoning != names.end()) fields.set("thinking", jinja::valueOf(message[*reasoning]));
  for (const JsonTree& field : message.items)
    if (!isNull(field)) fields.set(field.key, jinja::valueOf(field));
  if (reasoning != names.end()) fields.set("reasoning_content", jinja::valueOf(message[*reasoning]));
  return fields;
}

bool continuesLastMessage(const JsonTree& chat) {
  return jinja::valueOf(chat["continue_final_message"]).isTrue();
}

jinja::Namespace variablesOf(const JsonTree& chat, const ChatContext& context) {
  jinja::Namespace variables = context.specialTokens;
  variables["tools"] = variables["documents"] = jinja::Value::None();
  variables["add_generation_prompt"] = false;
  for (const JsonTree& variable : chat.items)
    if (variable.key != "continue_final_message") variables[variable.key] = jinja::valueOf(variable);

  jinja::List messages;
  for (const JsonTree& message : chat["messages"].items) {
    jinja::Dict fields = fieldsOf(message);
    if (continuesLastMessage(chat) && &message == &chat["messages"].items.back())
      fields.set("content", fmt::format("{}{} ", message["content"].text(), kEndOfMessage));
    messages.items.emplace_back(std::move(fields));
  }
  variables["messages"] = std::move(messages);
  return variables;
}

std::string cutAtEndOfMessage(std::string_view text) {
  const size_t end = text.rfind(kEndOfMessage);
  if (end == std::string_view::npos)
    throw jinja::TemplateError(jinja::TemplateError::Kind::Failed,
                               "the last message is not rendered, so it cannot be continued", 1);
  const bool wasTrimmed = !text.substr(end + kEndOfMessage.size()).starts_with(' ');
  return std::string(wasTrimmed ? jinja::strippedRight(text.substr(0, end)) : text.substr(0, end));
}

std::string jsonTextOf(const JsonTree& node) {
  return jinja::jsonOf(jinja::valueOf(node), {});
}

}  // namespace

Chat Chat::parse(std::string_view json, std::string_view subject) {
  limits::kPromptBytes.enforce(json.size());
  JsonTree tree = JsonTree::parse(json, subject);
  const JsonTree& messages = tree["messages"];
  if (messages.kind != JsonTree::Kind::List || messages.items.empty())
    throw Error("{} has no list of \"messages\", or it is empty", subject);
  if (std::ranges::count(messages.items, JsonTree::Kind::Object, &JsonTree::kind) !=
      std::ssize(messages.items))
    throw Error("in {}, each message must be an object with a \"role\" and a \"content\"", subject);
  const bool canContinue = std::holds_alternative<bool>(tree["continue_final_message"].value) &&
                           std::holds_alternative<std::string>(messages.items.back()["content"].value) &&
                           !jinja::valueOf(tree["add_generation_prompt"]).isTrue();
  if (continuesLastMessage(tree) && !canContinue)
    throw Error(
        "in {}, continue_final_message needs a last message of plain text, and no add_generation_prompt",
        subject);
  return Chat(std::move(tree));
}

std::string Chat::text() const {
  std::vector<std::string> members;
  members.reserve(json_.items.size());
  for (const JsonTree& member : json_.items) {
    std::vector<std::string> lines(member.items.size());
    std::ranges::transform(member.items, lines.begin(), jsonTextOf);
    const bool hasLines = member.kind == JsonTree::Kind::List && !lines.empty();
    members.push_back(
        fmt::format("{}: {}", jinja::jsonOf(member.key, {}),
                    hasLines ? "[\n    " + joined(lines, ",\n    ") + "\n  ]" : jsonTextOf(member)));
  }
  return "{\n  " + joined(members, ",\n  ") + "\n}";
}

Chat Chat::with(const std::string& variable, MetadataValue value) const {
  JsonTree json = json_;
  std::erase_if(json.items, [&](const JsonTree& member) { return member.key == variable; });
  json.items.push_back({.key = variable, .value = std::move(value)});
  return Chat(std::move(json));
}

Chat Chat::cutAt(size_t message) const {
  JsonTree json = json_;
  for (JsonTree& member : json.items)
    if (member.key == "messages") member.items.resize(std::min(message, member.items.size()));
  return Chat(std::move(json));
}

JsonTree builtInPrompts(std::string_view name) {
  const auto files = builtInPromptFiles();
  const auto file = std::ranges::find(files, name, &std::pair<std::string_view, std::string_view>::first);
  expect(file != files.end(), "a file of that name in resources/prompts");
  return JsonTree::parse(file->second, name);
}

const std::vector<ReadyChat>& readyChats() {
  static const std::vector<ReadyChat> kChats = [] {
    const JsonTree all = builtInPrompts("conversations");
    std::vector<ReadyChat> chats;
    chats.reserve(all.items.size());
    for (const JsonTree& each : all.items) chats.push_back({each.key, Chat(each)});
    return chats;
  }();
  return kChats;
}

const Chat& readyChat(std::string_view title) {
  const auto found = std::ranges::find(readyChats(), title, &ReadyChat::title);
  expect(found != readyChats().end(), "a built-in conversation of that title");
  return found->chat;
}

ChatContext ChatContext::of(const Model& model) {
  ChatContext context{.now = localTimeNow()};
  if (!model.stored()->isGguf()) {
    for (const auto& [name, text] : specialTokensOf(model.sideFiles())) context.specialTokens[name] = text;
    return context;
  }
  // llama.cpp gives a template just these two.
  const std::optional<Tokenizer>& tokenizer = model.tokenizer();
  for (const TokenRole& role : {kBos, kEos}) {
    const auto id = tokenizer ? ggufTokenFor(*model.stored(), role.inGguf, tokenizer->size) : std::nullopt;
    context.specialTokens[fmt::format("{}_token", role.inFiles)] =
        tokenizer && id ? asValidUtf8(tokenizer->at(*id).text) : "";
  }
  return context;
}

Rendering render(const jinja::Template& chatTemplate, const Chat& chat, const ChatContext& context,
                 jinja::Coverage* coverage) try {
  std::string text = chatTemplate.render(variablesOf(chat.json(), context), context.now, coverage);
  return {continuesLastMessage(chat.json()) ? cutAtEndOfMessage(text) : std::move(text)};
} catch (const jinja::TemplateError& error) {
  return {.error = error};
}

}  // namespace loupe
