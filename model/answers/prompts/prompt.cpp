#include "model/answers/prompts/prompt.h"

#include <algorithm>

#include "model/base/text/text.h"

namespace loupe {
namespace {

std::string templateFor(const Model& model, const PromptInput& input) {
  if (input.chatTemplate) return *input.chatTemplate;
  const NamedTemplates templates = namedTemplatesOf(*model.stored(), model.sideFiles());
  const std::string name = templateNameFor(input, templates);
  if (const auto found = templates.find(name); found != templates.end()) return found->second.text;
  if (const auto faults = model.sideFiles().faults(); !faults.empty()) throw Error(faults.front().message);
  if (templates.empty()) throw Error("it has no chat template, so only a plain text can be given to it");
  throw Error("it has no chat template named '{}'", printable(name, 50));
}

/// A template writes its own BOS for transformers. llama.cpp adds one unless the template has.
TokenIds encodeChat(const Encoder& encoder, std::string_view text, const Work& work) {
  TokenIds ids = encoder.encode(text, work);
  if (encoder.library != Encoder::Library::LlamaCpp || !encoder.framing) return ids;
  const auto& [before, after] = *encoder.framing;
  if (!before.empty() && (ids.empty() || ids.front() != before.front()))
    ids.insert(ids.begin(), before.front());
  if (!after.empty() && (ids.empty() || ids.back() != after.back())) ids.push_back(after.back());
  return ids;
}

Rendering renderChat(const Model& model, const PromptInput& input, const Chat& chat, const std::tm& now) try {
  ChatContext context = ChatContext::of(model);
  context.now = now;
  return render(jinja::Template(templateFor(model, input)), chat, context);
} catch (const jinja::TemplateError& error) {
  return {.error = error};
}

}  // namespace

std::string templateNameFor(const PromptInput& input, const NamedTemplates& templates) {
  if (!input.templateName.empty()) return input.templateName;
  return input.chat && input.chat->hasTools() && templates.contains(kToolTemplate) ? kToolTemplate
                                                                                   : kDefaultTemplate;
}

Prompt promptOf(const Model& model, const PromptInput& input, const std::tm& now, const Work& work) {
  Rendering rendering = input.chat ? renderChat(model, input, *input.chat, now) : Rendering{input.text};
  Prompt prompt{std::move(rendering.text), std::move(rendering.error)};
  if (prompt.templateError) return prompt;
  try {
    const Encoder& encoder = model.encoder();
    prompt.library = encoder.libraryName();
    prompt.ids =
        input.chat ? encodeChat(encoder, prompt.text, work) : encoder.encodeFramed(prompt.text, work);
  } catch (const FileChanged&) {
    throw;
  } catch (const Error& error) {
    prompt.obstacle = error.what();
  }
  return prompt;
}

std::optional<int64_t> firstDifference(const TokenIds& left, const TokenIds& right) {
  if (left == right) return std::nullopt;
  return std::ranges::mismatch(left, right).in1 - left.begin();
}

Token tokenWithId(const Model& model, TokenId id) {
  const std::optional<Tokenizer>& tokenizer = model.tokenizer();
  return tokenizer && id < tokenizer->size ? tokenizer->at(id) : Token{.type = TokenType::Unused};
}

std::string spellingOf(const Model& model, TokenId id) {
  const std::optional<Tokenizer>& tokenizer = model.tokenizer();
  return tokenizer ? tokenizer->spelling(tokenWithId(model, id)) : "";
}

}  // namespace loupe
