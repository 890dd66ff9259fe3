#include "model/answers/prompts/template_trial.h"

#include <algorithm>
#include <ranges>

#include "model/base/text/text.h"
#include "model/base/text/unicode.h"
#include "model/meaning/jinja/coverage.h"
#include "model/meaning/jinja/value_text.h"

namespace loupe {
namespace {

using Outcome = TemplateTrial::Outcome;

/// One of the two templates, and what has been seen of it.
struct TriedTemplate {
  ChatContext context;
  std::optional<jinja::Template> parsed;
  std::optional<jinja::TemplateError> error;
  jinja::Coverage coverage;

  explicit TriedTemplate(const LoadedTemplate& loaded) : context(loaded.context) {
    try {
      parsed.emplace(loaded.text);
    } catch (const jinja::TemplateError& refusal) {
      error = refusal;
    }
  }

  Rendering run(const Chat& chat) {
    return parsed ? render(*parsed, chat, context, &coverage) : Rendering{.error = error};
  }
};

/// The built-in conversations, and then some with each further variable that a template asks for.
std::vector<ReadyChat> chatsFor(const std::array<TriedTemplate, 2>& templates) {
  constexpr size_t kMostVariables = 12;
  std::set<std::string> variables;
  for (const TriedTemplate& each : templates)
    if (each.parsed) variables.merge(each.parsed->inputs());
  std::erase_if(variables, [&](const std::string& name) {
    return name.ends_with("_token") || isAmong(name, "messages tools documents");
  });

  std::vector<ReadyChat> chats = readyChats();
  for (const std::string& name : variables | std::views::take(kMostVariables))
    for (const char* title : {"One turn", "Thinking", "Tool calls"})
      for (const MetadataValue& value :
           std::initializer_list<MetadataValue>{true, false, std::string("high")})
        chats.push_back(
            {fmt::format("{}, with {} set", title, printable(name, 50)), readyChat(title).with(name, value)});
  return chats;
}

std::string quotedStart(std::string_view text) {
  constexpr size_t kShownBytes = 40;
  return text.empty() ? "nothing" : fmt::format("\"{}\"", printable(text, kShownBytes));
}

std::string differenceBetween(std::string_view source, std::string_view converted) {
  size_t same = 0;
  for (const Character character : Characters(source)) {
    if (!converted.substr(same).starts_with(character.bytes)) break;
    same += character.bytes.size();
  }
  return fmt::format("after {} it gives {} in place of {}",
                     plural(countCharacters(source.substr(0, same)), "character"),
                     quotedStart(converted.substr(same)), quotedStart(source.substr(same)));
}

std::string_view withoutStart(std::string_view text, std::string_view start) {
  return text.substr(text.starts_with(start) ? start.size() : 0);
}

/// For two that cannot be run: whether they differ only in comments, white space that is dropped, and the
/// like.
bool haveOneTree(const std::array<TriedTemplate, 2>& templates) {
  const auto& [first, second] = templates;
  return first.parsed && second.parsed &&
         first.parsed->untriedParts({}, "") == second.parsed->untriedParts({}, "");
}

TemplateTrial notRun(const std::array<TriedTemplate, 2>& templates, std::string reason) {
  return haveOneTree(templates) ? TemplateTrial()
                                : TemplateTrial{.outcome = Outcome::NotChecked, .detail = std::move(reason)};
}

/// Empty if there is none.
std::string untriedDifference(const std::array<TriedTemplate, 2>& templates, std::string_view seen) {
  std::array<std::set<std::string>, 2> untried;
  for (const size_t side : {0, 1})
    if (const auto& parsed = templates[side].parsed)
      untried[side] = parsed->untriedParts(templates[side].coverage, seen);
  std::vector<std::string> differing;
  std::ranges::set_symmetric_difference(untried[0], untried[1], std::back_inserter(differing));
  return differing.empty() ? "" : printable(differing.front(), 80);
}

}  // namespace

std::map<std::string, std::string> tokensThatDiffer(const LoadedTemplate& source, const ChatContext& other) {
  const auto textIn = [](const ChatContext& context, const std::string& name) {
    return context.specialTokens.contains(name) ? jinja::textOf(context.specialTokens.at(name)) : "";
  };
  std::map<std::string, std::string> tokens;
  const TriedTemplate tried(source);
  for (const std::string& name : tried.parsed ? tried.parsed->inputs() : std::set<std::string>())
    if (textIn(source.context, name) != textIn(other, name)) tokens[name] = textIn(source.context, name);
  return tokens;
}

TemplateTrial tryTemplates(const LoadedTemplate& source, const LoadedTemplate& converted,
                           std::string_view addedStart) {
  constexpr size_t kMostSeenBytes = 300'000;
  std::array templates{TriedTemplate(source), TriedTemplate(converted)};
  templates[1].context.now = source.context.now;
  // All that went in or came out. A template's literal that is not among it may guard a case that never came
  // up.
  std::string seen;
  bool hasRendered = false;
  for (const ReadyChat& each : chatsFor(templates)) {
    const Rendering before = templates[0].run(each.chat);
    const Rendering after = templates[1].run(each.chat);
    for (const Rendering* rendering : {&before, &after})
      if (const auto& error = rendering->error; error && !error->stopsJinjaToo())
        return notRun(templates, printable(error->withLine(), 200));
    // To take a conversation that the source refuses does no harm.
    if (before.error) continue;
    if (after.error)
      return {Outcome::Differs, each, "it stops at " + printable(after.error->withLine(), 200)};
    if (withoutStart(before.text, addedStart) != withoutStart(after.text, addedStart))
      return {Outcome::Differs, each, differenceBetween(before.text, after.text)};
    hasRendered = true;
    if (seen.size() + before.text.size() < kMostSeenBytes) seen += before.text + each.chat.text();
  }
  if (!hasRendered) return notRun(templates, "the source's renders no built-in conversation");
  std::string untried = untriedDifference(templates, seen);
  return {.outcome = untried.empty() ? Outcome::Alike : Outcome::Untried, .detail = std::move(untried)};
}

}  // namespace loupe
