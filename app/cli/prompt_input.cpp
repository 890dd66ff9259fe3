#include "app/cli/prompt_input.h"

#include "model/base/text/text.h"

namespace loupe::cli {

std::optional<std::string> fileNamedBy(Invocation& invocation, const char* flag) {
  const auto path = invocation.arguments().text(flag);
  if (!path) return std::nullopt;
  invocation.setSubject(*path);
  std::string text = textOfFile(localFiles(), *path);
  if (!isUtf8(text)) throw Error("it is not UTF-8 text");
  return text;
}

PromptInput promptInputOf(Invocation& invocation) {
  PromptInput input{.text = invocation.arguments().text("text").value_or("")};
  if (!isUtf8(input.text)) throw UsageError("--text is not UTF-8");
  if (auto text = fileNamedBy(invocation, "text-file")) input.text = *std::move(text);
  if (const auto json = fileNamedBy(invocation, "chat")) input.chat = Chat::parse(*json, "the conversation");
  return input;
}

}  // namespace loupe::cli
