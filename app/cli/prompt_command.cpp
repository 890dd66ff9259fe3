#include <ostream>

#include "app/cli/command.h"
#include "app/cli/prompt_input.h"
#include "app/cli/text_table.h"
#include "model/answers/prompts/prompt.h"
#include "model/base/io/system.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"

namespace loupe::cli {
namespace {

/// A model, and what it gets.
struct GivenPrompt {
  ModelPtr model;
  Prompt prompt;

  std::string tokenAt(int64_t position) const { return tokenWithId(*model, prompt.ids[position]).text; }
};

PromptInput inputOf(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const auto flags = {"text", "text-file", "chat"};
  if (std::ranges::count_if(flags, [&](const char* flag) { return arguments.has(flag); }) != 1)
    throw UsageError("give one of --text, --text-file and --chat");
  if (!arguments.has("chat") && (arguments.has("template") || arguments.has("template-name")))
    throw UsageError("a template needs --chat");
  PromptInput input = promptInputOf(invocation);
  input.templateName = arguments.text("template-name").value_or("");
  input.chatTemplate = fileNamedBy(invocation, "template");
  return input;
}

/// Throws if it is not known what the model gets.
GivenPrompt give(Invocation& invocation, const std::string& path, const PromptInput& input,
                 const std::tm& now) {
  GivenPrompt given{invocation.open(path)};
  given.prompt = promptOf(*given.model, input, now, invocation.work());
  given.model->verifyUnchanged();
  if (const auto& error = given.prompt.templateError; error && !error->stopsJinjaToo())
    throw Error("the template was not run to its end; {}", printable(error->withLine()));
  if (!given.prompt.obstacle.empty()) throw Error("the text was not tokenised: {}", given.prompt.obstacle);
  return given;
}

void writePrompt(JsonWriter& json, const GivenPrompt& given) {
  const Prompt& prompt = given.prompt;
  const auto& error = prompt.templateError;
  json.field("text", error ? std::nullopt : std::optional(std::string_view(prompt.text)));
  json.field("ids", prompt.ids);
  json.key("tokens").array([&] {
    for (int64_t position = 0; position < std::ssize(prompt.ids); ++position)
      json.value(given.tokenAt(position));
  });
  json.field("library", unlessEmpty(prompt.library));
  json.field("raised", error ? std::optional(std::string_view(error->what())) : std::nullopt);
  json.field("raised_line", error ? std::optional(error->line) : std::nullopt);
}

void printPrompt(std::ostream& out, const GivenPrompt& given, std::string_view label) {
  const Prompt& prompt = given.prompt;
  if (prompt.templateError) {
    out << label << "The template stops at " << printable(prompt.templateError->withLine()) << "\n";
    return;
  }
  out << label << plural(std::ssize(prompt.ids), "token") << ", by the rules of " << prompt.library
      << ", for:\n\n"
      << printableLines(prompt.text) << (prompt.text.ends_with('\n') ? "" : "\n");
  TextTable::stream(out, ">><", {"Position", "Id", "Token"}, [&](const TextTable::TakeRow& take) {
    for (int64_t position = 0; position < std::ssize(prompt.ids); ++position)
      take({fmt::to_string(position), fmt::to_string(prompt.ids[position]),
            printable(given.tokenAt(position))});
  });
}

void printDifference(std::ostream& out, const GivenPrompt& first, const GivenPrompt& other,
                     std::optional<int64_t> position) {
  if (first.prompt.templateError || other.prompt.templateError) return;
  const auto tokenOf = [&](const GivenPrompt& given, int64_t at) {
    if (at == std::ssize(given.prompt.ids)) return std::string("nothing more");
    return fmt::format("{} ('{}')", given.prompt.ids[at], printable(given.tokenAt(at)));
  };
  if (position)
    out << fmt::format("\nThe ids first differ at position {}: A has {}, and B has {}.\n", *position,
                       tokenOf(first, *position), tokenOf(other, *position));
  else
    out << "\nBoth get the same ids.\n";
}

int runPrompt(Invocation& invocation) {
  PromptInput input = inputOf(invocation);
  const std::tm now = localTimeNow();
  const GivenPrompt first = give(invocation, invocation.arguments().operands().front(), input, now);
  // So a new template can be set against the one that a model has.
  input.chatTemplate.reset();
  const auto against = invocation.arguments().text("against");
  const auto other = against ? std::optional(give(invocation, *against, input, now)) : std::nullopt;
  const auto difference = other ? firstDifference(first.prompt.ids, other->prompt.ids) : std::nullopt;

  std::ostream& out = invocation.out();
  if (invocation.wantsJson()) {
    JsonWriter json(out);
    json.document([&] {
      writePrompt(json, first);
      if (!other) return;
      json.key("other").object([&] { writePrompt(json, *other); });
      json.field("first_difference", difference);
    });
  } else {
    printPrompt(out, first, other ? "A: " : "");
    if (other && (difference || other->prompt.templateError)) printPrompt(out << '\n', *other, "B: ");
    if (other) printDifference(out, first, *other, difference);
  }
  const bool hasRaised = first.prompt.templateError || (other && other->prompt.templateError);
  return hasRaised || difference ? 1 : 0;
}

}  // namespace

Command promptCommand() {
  return {"prompt",
          "PATH",
          "Show the text and the tokens that a model is given",
          {{"text", "TEXT", "a text to tokenise"},
           {"text-file", "FILE", "the same, from a file"},
           {"chat", "FILE", "a conversation in JSON, to render with the chat template"},
           {"template", "FILE", "a template in place of PATH's own"},
           {"template-name", "NAME", "which of the model's templates to take, such as tool_use"},
           {"against", "PATH", "a second model, to find where its ids differ"}},
          runPrompt};
}

}  // namespace loupe::cli
