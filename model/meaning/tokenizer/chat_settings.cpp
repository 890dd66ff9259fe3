#include "model/meaning/tokenizer/chat_settings.h"

#include <re2/re2.h>

#include "model/base/text/text.h"

namespace loupe {

std::string TokenRole::ggufKey() const {
  return fmt::format("tokenizer.ggml.{}_token_id", inGguf);
}

std::vector<StatedToken> tokensFor(const TokenRole& role, const Checkpoint& checkpoint,
                                   const SideFiles& files, const Tokenizer& tokenizer) {
  std::vector<StatedToken> found;
  if (const MetadataValue* value = checkpoint.findMetadata(role.ggufKey()); value && wholeNumber(*value))
    found.push_back({wholeNumber(*value).value_or(0), role.ggufKey()});
  const std::string key = fmt::format("{}_token", role.inFiles);
  const JsonTree& named = files.settings("tokenizer_config.json")[key];
  const std::string_view text = named.kind == JsonTree::Kind::Object ? named["content"].text() : named.text();
  for (int64_t id = 0; !text.empty() && found.empty() && id < tokenizer.size; ++id)
    if (tokenizer.at(id).text == text) found.push_back({id, key + " in tokenizer_config.json"});
  for (const char* file : {"config.json", "generation_config.json"}) {
    const JsonTree& settings = files.settings(file);
    for (const JsonTree* ids : {&settings[key + "_id"], &settings["text_config"][key + "_id"]})
      for (const JsonTree& each :
           ids->kind == JsonTree::Kind::List ? std::span(ids->items) : std::span(ids, 1))
        if (const int64_t id = statedWhole(each.value).value_or(-1); id >= 0 && id < tokenizer.size)
          found.push_back({id, fmt::format("{}_id in {}", key, file)});
  }
  return found;
}

std::vector<ChatTemplate> chatTemplatesOf(const Checkpoint& checkpoint, const SideFiles& files) {
  std::vector<ChatTemplate> found;
  const auto add = [&](std::string_view text, const char* source) {
    static const re2::RE2 kLineEnd("\r\n?", re2::RE2::Latin1);
    if (!text.empty())
      re2::RE2::GlobalReplace(&found.emplace_back(ChatTemplate{std::string(text), source}).text, kLineEnd,
                              "\n");
  };
  if (const auto* text = std::get_if<std::string>(checkpoint.findMetadata("tokenizer.chat_template")))
    add(*text, "tokenizer.chat_template");
  files.read(kTemplateFile, [&](std::string_view text) { add(text, kTemplateFile); });
  for (const char* file : {"chat_template.json", "tokenizer_config.json"}) {
    const JsonTree& stated = files.settings(file)["chat_template"];
    add(stated.text(), file);
    for (const JsonTree& variant : stated.items)
      if (variant["name"].text() == "default") add(variant["template"].text(), file);
  }
  return found;
}

}  // namespace loupe
