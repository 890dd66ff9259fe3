#include "tests/support/prompts.h"

#include <QByteArray>

#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"
#include "model/meaning/tokenizer/tokenizer.h"

namespace loupe::test {

JsonTree promptFixture(std::string_view name) {
  const std::string packed = readFile(fixturePath(fmt::format("prompts/{}", name)));
  return JsonTree::parse(qUncompress(QByteArray::fromStdString(packed)).toStdString(), name);
}

Conversion chatConversion() {
  const std::vector<std::string> merges{"2 0",  "2 6",   "Ġ Ġ", "Ġ 7", "t h",
                                        "th e", "Ġ the", "' S", ". Ċ", "( s"};
  std::vector<std::string> tokens;
  tokens.reserve(256 + merges.size() + 2);
  for (int byte = 0; byte < 256; ++byte)
    tokens.push_back(withStandIns(std::string(1, static_cast<char>(byte))));
  for (const std::string& merge : merges) std::erase(tokens.emplace_back(merge), ' ');
  std::vector<std::string> entries;
  entries.reserve(tokens.size());
  for (const std::string& token : tokens)
    entries.push_back(fmt::format("{}: {}", jsonText(token), entries.size()));
  const auto start = static_cast<uint32_t>(tokens.size());
  std::vector<int32_t> types(start, 1);
  tokens.insert(tokens.end(), {"<|im_start|>", "<|im_end|>"});
  types.insert(types.end(), {3, 3});

  Conversion chat = Conversion::ofLlama();
  Random random;
  chat.source["model.embed_tokens.weight"] = chat.converted["token_embd.weight"] =
      Array::random(random, {start + 2, 32});
  chat.files["tokenizer.json"] = fmt::format(
      R"({{"model": {{"type": "BPE", "vocab": {{{}}}, "merges": ["{}"]}}, "decoder": {{"type": "ByteLevel"}},
           "pre_tokenizer": {{"type": "Sequence", "pretokenizers": [
             {{"type": "Digits", "individual_digits": true}}, {{"type": "ByteLevel", "add_prefix_space": false}}]}},
           "added_tokens": [{{"id": {}, "content": "<|im_start|>", "special": true}},
                            {{"id": {}, "content": "<|im_end|>", "special": true}}]}})",
      joined(entries, ", "), joined(merges, R"(", ")"), start, start + 1);
  chat.files["generation_config.json"] = fmt::format(R"({{"eos_token_id": {}}})", start + 1);
  setSourceTemplate(chat, kChatMlTemplate);
  chat.keys["pre"] = textKey("tokenizer.ggml.pre", "smollm");
  chat.keys["tokens"] = textsKey("tokenizer.ggml.tokens", tokens);
  chat.keys["types"] = wholesKey("tokenizer.ggml.token_type", types);
  chat.keys["merges"] = textsKey("tokenizer.ggml.merges", merges);
  chat.keys["bos"] = wholeKey("tokenizer.ggml.bos_token_id", start);
  chat.keys["eos"] = wholeKey("tokenizer.ggml.eos_token_id", start + 1);
  chat.keys["add bos"] = flagKey("tokenizer.ggml.add_bos_token", false);
  chat.keys["template"] = textKey("tokenizer.chat_template", kChatMlTemplate);
  return chat;
}

void setSourceTemplate(Conversion& conversion, const std::string& text) {
  conversion.files["tokenizer_config.json"] = fmt::format(
      R"({{"bos_token": "<|im_start|>", "eos_token": "<|im_end|>", "chat_template": {}}})", jsonText(text));
}

}  // namespace loupe::test
