#include "model/answers/health/template_check.h"

#include "model/answers/health/codes.h"
#include "model/answers/prompts/chat.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

constexpr std::string_view kChatOfParts =
    R"({"messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]})";

std::string_view contentOf(const Chat& chat, size_t message) {
  return trimmed(chat.json()["messages"].items[message]["content"].text());
}

/// From the end of `start` up to `end`, or to the end of the text if `end` is empty. Empty if either is
/// missing.
std::string_view textBetween(std::string_view text, std::string_view start, std::string_view end = {}) {
  const size_t first = text.find(start);
  if (first == std::string_view::npos) return {};
  text.remove_prefix(first + start.size());
  const size_t last = end.empty() ? text.size() : text.find(end);
  return last == std::string_view::npos ? std::string_view() : text.substr(0, last);
}

class TemplateCheck {
public:
  TemplateCheck(Examination& examined, const ChatTemplate& stored)
      : examined_(examined),
        stored_(stored),
        parsed_(stored.text),
        context_(ChatContext::of(*examined.model)) {}

  RenderedTurns run(bool hasToolTemplate) {
    const Rendering plain = rendered(readyChat("One turn"));
    if (plain.error) {
      reportRefusal(*plain.error);
      return {};
    }
    if (!plain.has(contentOf(readyChat("One turn"), 0))) {
      reportLostQuestion();
      return {};
    }
    checkGenerationPrompt(plain);
    checkSystemMessage();
    if (!hasToolTemplate) checkTools();
    checkHistory();

    const Chat& several = readyChat("Several turns");
    const Rendering whole = rendered(several);
    if (!whole.error && whole.has(contentOf(several, 0)) && !whole.has(contentOf(several, 1)))
      report(codes::kBadTemplate.as(Severity::Warning).because(2),
             "leaves the model's earlier answers out of a prompt");
    return {whole.text,
            std::string(textBetween(rendered(readyChat("For training")).text, contentOf(several, 1))),
            std::string(textBetween(whole.text, contentOf(several, 1), contentOf(several, 2)))};
  }

private:
  Rendering rendered(const Chat& chat) const { return render(parsed_, chat, context_); }

  void report(FindingCode code, const std::string& deed) {
    examined_.findings.push_back(
        {.code = code, .message = "the chat template " + deed, .key = stored_.key()});
  }

  /// Speech and music models keep their rules for reading a text in this place.
  bool isForChats() const {
    return stored_.text.find("assistant") != std::string::npos ||
           parsed_.inputs().contains("add_generation_prompt");
  }

  void reportLostQuestion() {
    if (!isForChats()) return;
    if (rendered(readyChat("Picture")).has(contentOf(readyChat("One turn"), 0)))
      report(codes::kTemplateDrops.because(3), "leaves a message out unless its content is a list of parts");
    else
      report(codes::kBadTemplate.as(Severity::Warning).because(3),
             "leaves the user's message out of the prompt");
  }

  void reportRefusal(const jinja::TemplateError& error) {
    const std::string cause = printable(error.withLine(), 300);
    if (!error.stopsJinjaToo()) return report(codes::kTemplateNotChecked, "was not checked; " + cause);
    const auto isTaken = [&](const ReadyChat& each) { return !rendered(each.chat).error; };
    if (const auto taken = std::ranges::find_if(readyChats(), isTaken); taken != readyChats().end())
      return report(
          codes::kTemplateRaises.as(Severity::Note),
          fmt::format("takes the conversation \"{}\", but stops on a plain one; {}", taken->title, cause));

    if (!isForChats())
      return report(codes::kTemplateRaises.as(Severity::Note), "does not seem to be for chats; " + cause);
    if (const auto withParts = rendered(Chat::parse(kChatOfParts, "it")).error;
        error.kind == jinja::TemplateError::Kind::Raised && withParts && withParts->line > error.line)
      return report(codes::kTemplateRaises.as(Severity::Note),
                    "wants each message in parts of its own kind; " + cause);

    // It may be meant for a program that gives it further variables.
    Chat chat = readyChat("System message");
    std::vector<std::string> variables;
    for (const std::string& name : parsed_.inputs()) {
      if (context_.specialTokens.contains(name) ||
          isAmong(name, "messages tools documents add_generation_prompt"))
        continue;
      chat = chat.with(name, std::string("text"));
      if (!name.ends_with("_token")) variables.push_back(printable(name, 50));
    }
    if (!variables.empty() && !rendered(chat).error)
      return report(codes::kTemplateRaises.as(Severity::Note),
                    fmt::format("stops on a plain conversation unless it is given {}; {}",
                                listed(variables, 4), cause));
    report(codes::kTemplateRaises, "stops on a plain conversation; " + cause);
  }

  void checkGenerationPrompt(const Rendering& asked) {
    if (asked.text != rendered(readyChat("One turn").with("add_generation_prompt", false)).text) return;
    const Chat& training = readyChat("For training");
    const std::string answered = rendered(training).text;
    if (facts("tokens", "end an answer that heads itself").matches(answered)) return;
    const Facts& roles = facts("tokens", "name the assistant");
    const std::string beforeAnswer =
        lowerCase(textBetween(answered, contentOf(training, 0), contentOf(training, 1)));
    if (roles.matches(beforeAnswer) &&
        !roles.matches(lowerCase(textBetween(asked.text, contentOf(training, 0)))))
      report(codes::kBadTemplate.as(Severity::Warning).because(1),
             "heads each answer with its role, but ignores add_generation_prompt, so a "
             "prompt ends without that heading and the model may go on as the user");
  }

  void checkSystemMessage() {
    const Chat& chat = readyChat("System message");
    if (const Rendering rendering = rendered(chat); !rendering.error && !rendering.has(contentOf(chat, 0)))
      report(codes::kTemplateDrops.because(1), "leaves a system message out without a word");
  }

  void checkTools() {
    const Chat& chat = readyChat("Tools");
    const std::string_view name = chat.json()["tools"].items.front()["function"]["name"].text();
    if (const Rendering rendering = rendered(chat); !rendering.error && !rendering.has(name))
      report(codes::kTemplateDrops.because(2),
             "leaves tools out without a word, so the model will not know of them");
  }

  void checkHistory() {
    for (const Chat* chat : {&readyChat("Long conversation"), &readyChat("Several turns")}) {
      const Rendering later = rendered(*chat);
      const Rendering earlier = rendered(chat->cutAt(chat->json()["messages"].items.size() - 2));
      if (later.error || earlier.error) continue;
      if (!later.text.starts_with(earlier.text))
        report(codes::kUnstableHistory,
               "does not start a prompt with the prompt of the turn before, so a server's "
               "prompt cache serves only up to where they diverge");
      return;
    }
  }

  Examination& examined_;
  const ChatTemplate& stored_;
  jinja::Template parsed_;
  ChatContext context_;
};

}  // namespace

RenderedTurns checkTemplates(Examination& examined) {
  const NamedTemplates templates = namedTemplatesOf(*examined.checkpoint, examined.model->sideFiles());
  // A file that cannot be read may be the one that names the tokens which the template needs.
  const bool canRender = examined.model->sideFiles().faults().empty();
  RenderedTurns turns;
  for (const auto& [name, each] : templates) {
    try {
      TemplateCheck check(examined, each);
      if (canRender && name == kDefaultTemplate) turns = check.run(templates.contains(kToolTemplate));
    } catch (const jinja::TemplateError& error) {
      const bool isFaulty = error.stopsJinjaToo();
      examined.findings.push_back(
          {.code = isFaulty ? codes::kBadTemplate : codes::kTemplateNotChecked,
           .message = fmt::format("the chat template in {} {}: {}", printable(each.source, 100),
                                  isFaulty ? "cannot be rendered" : "was not checked",
                                  printable(error.withLine(), 300)),
           .key = each.key()});
    }
  }
  return turns;
}

}  // namespace loupe
