#include "model/meaning/tokenizer/chat_settings.h"

#include <re2/re2.h>

#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

std::string_view textOfToken(const JsonTree& named) {
  return named.kind == JsonTree::Kind::Object ? named["content"].text() : named.text();
}

ChatTemplate templateFrom(std::string_view text, std::string source) {
  static const re2::RE2 kLineEnd("\r\n?", re2::RE2::Latin1);
  ChatTemplate made{std::string(text), std::move(source)};
  re2::RE2::GlobalReplace(&made.text, kLineEnd, "\n");
  return made;
}

}  // namespace

std::string tokenizerClassOf(const SideFiles& files) {
  const std::string name = lowerCase(files.settings("tokenizer_config.json")["tokenizer_class"].text());
  return name.substr(0, name.find("tokenizer", 1));
}

std::map<std::string, std::string> specialTokensOf(const SideFiles& files) {
  std::map<std::string, std::string> tokens;
  for (const Facts::Row& row : facts("tokens", "defaults of classes").rows()) {
    if (row.front() != tokenizerClassOf(files)) continue;
    for (size_t word = 1; word + 1 < row.size(); word += 2)
      tokens[fmt::format("{}_token", row[word])] = row[word + 1];
  }
  const auto takeFrom = [&](const JsonTree& object) {
    for (const JsonTree& entry : object.items)
      if (entry.key.ends_with("_token")) tokens[entry.key] = textOfToken(entry);
  };
  const JsonTree& settings = files.settings("tokenizer_config.json");
  for (const JsonTree* object :
       {&settings, &settings["extra_special_tokens"], &settings["model_specific_special_tokens"]})
    takeFrom(*object);
  // transformers reads the older file only for a tokenizer that was saved before it listed its added tokens.
  if (settings["added_tokens_decoder"].kind == JsonTree::Kind::Plain)
    takeFrom(files.settings("special_tokens_map.json"));
  std::erase_if(tokens, [](const auto& token) { return token.second.empty(); });
  return tokens;
}

std::string TokenRole::ggufKey() const {
  return fmt::format("tokenizer.ggml.{}_token_id", inGguf);
}

std::vector<StatedToken> tokensFor(const TokenRole& role, const Checkpoint& checkpoint,
                                   const SideFiles& files, const Tokenizer& tokenizer) {
  std::vector<StatedToken> found;
  if (const MetadataValue* value = checkpoint.findMetadata(role.ggufKey()); value && wholeNumber(*value))
    found.push_back({wholeNumber(*value).value_or(0), role.ggufKey()});
  const std::string key = fmt::format("{}_token", role.inFiles);
  const std::string_view text = textOfToken(files.settings("tokenizer_config.json")[key]);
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
    if (!text.empty()) found.push_back(templateFrom(text, source));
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

NamedTemplates namedTemplatesOf(const Checkpoint& checkpoint, const SideFiles& files) {
  NamedTemplates templates;
  const auto add = [&](std::string name, std::string_view text, std::string source) {
    static const re2::RE2 kSign(R"(\W)");
    re2::RE2::GlobalReplace(&name, kSign, "_");
    if (!text.empty()) templates.emplace(std::move(name), templateFrom(text, std::move(source)));
  };
  constexpr std::string_view kPrefix = "tokenizer.chat_template.";
  for (const MetadataEntry& entry : checkpoint.metadata)
    if (const auto* text = std::get_if<std::string>(&entry.value); text && entry.key.starts_with(kPrefix))
      add(entry.key.substr(kPrefix.size()), *text, entry.key);
  for (const std::string& file : files.furtherTemplateNames())
    files.read(file, [&](std::string_view text) { add(Path(file).stem().string(), text, file); });

  const std::vector<ChatTemplate> copies = chatTemplatesOf(checkpoint, files);
  const bool hasFiles = !templates.empty() || (!copies.empty() && copies.front().source == kTemplateFile);
  if (!copies.empty()) templates.emplace(kDefaultTemplate, copies.front());
  if (hasFiles) return templates;
  for (const JsonTree& each : files.settings("tokenizer_config.json")["chat_template"].items)
    add(std::string(each["name"].text()), each["template"].text(), "tokenizer_config.json");
  return templates;
}

}  // namespace loupe
