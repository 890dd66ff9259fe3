#pragma once

#include "app/cli/command.h"
#include "model/answers/prompts/prompt.h"

namespace loupe::cli {

/// The text of the file that the flag names, if it was given.
std::optional<std::string> fileNamedBy(Invocation& invocation, const char* flag);
/// What --text, --text-file or --chat gives.
PromptInput promptInputOf(Invocation& invocation);

}  // namespace loupe::cli
