#include <QTest>

#include "model/answers/health/examination.h"
#include "model/base/text/text.h"
#include "tests/support/conversions.h"
#include "tests/support/models.h"

namespace loupe::test {

class TokensTest : public QObject {
  Q_OBJECT

  using Changes = std::map<std::string, std::string>;

  static constexpr auto kChatMl =
      "{{ tools }}{% for m in messages %}<|im_start|>{{ m.content + '<|im_end|>' }}{% endfor %}";

  /// Of a sound vocabulary with some keys replaced, or left out if they are empty.
  static std::vector<Finding> findingsOnGguf(Changes keys) {
    keys.insert({{"model", textKey("tokenizer.ggml.model", "gpt2")},
                 {"pre", textKey("tokenizer.ggml.pre", "qwen2")},
                 {"tokens", textsKey("tokenizer.ggml.tokens", {"a", "<|im_start|>", "<|im_end|>", "<eos>"})},
                 {"types", wholesKey("tokenizer.ggml.token_type", {1, 3, 3, 3})},
                 {"merges", textsKey("tokenizer.ggml.merges", {"a a"})},
                 {"eos", wholeKey("tokenizer.ggml.eos_token_id", 2)},
                 {"template", textKey("tokenizer.chat_template", kChatMl)}});
    std::vector<std::string> present;
    for (const auto& [name, key] : keys)
      if (!key.empty()) present.push_back(key);
    const Folder folder;
    return examine(openModel(folder.write("m", ggufFile(present, {})))).findings;
  }

  static std::vector<Finding> findingsOnFolder(Changes files) {
    files.insert(
        {{"tokenizer.json",
          R"({"model": {"vocab": {"a": 0}}, "added_tokens": [{"id": 1, "content": "<|im_start|>", "special": true},
                       {"id": 2, "content": "<|im_end|>", "special": true}, {"id": 3, "content": "<eos>", "special": true}]})"},
         {"generation_config.json", R"({"eos_token_id": [3, 2]})"},
         {"chat_template.jinja", kChatMl}});
    const Folder folder;
    const std::string path = writeLlama(folder, llamaWeights());
    for (const auto& [name, text] : files) folder.write("llama/" + name, text);
    return examine(openModel(path)).findings;
  }

private slots:
  void eachFaultOfAGgufsTokenizerIsNamed() {
    QCOMPARE(codesOf(findingsOnGguf({}), true), "");
    QCOMPARE(codesOf(findingsOnGguf({{"merges", ""}})), "no_merges");
    QCOMPARE(codesOf(findingsOnGguf(
                 {{"merges", ""}, {"pre", ""}, {"model", textKey("tokenizer.ggml.model", "llama")}})),
             "");
    QCOMPARE(codesOf(findingsOnGguf({{"pre", ""}})), "no_pre_tokenizer");
    const std::vector<Finding> beyond = findingsOnGguf({{"eos", wholeKey("tokenizer.ggml.eos_token_id", 4)}});
    QCOMPARE(beyond.at(0).message,
             "tokenizer.ggml.eos_token_id is 4, but the ids end at 3; answers may never end");
    QVERIFY(beyond.at(0).key == "tokenizer.ggml.eos_token_id");
    QCOMPARE(codesOf(findingsOnGguf({{"eos", wholeKey("tokenizer.ggml.eos_token_id", 0)}})), "bad_token_id");
    const std::vector<Finding> plain =
        findingsOnGguf({{"types", wholesKey("tokenizer.ggml.token_type", {1, 3, 1, 3})}});
    QCOMPARE(codesOf(plain), "plain_turn_token");
    QVERIFY(plain.at(0).token == 2);
  }

  void aTurnMustEndOnAStopToken() {
    QCOMPARE(codesOf(findingsOnFolder({})), "");
    const Changes::value_type endOfText{"generation_config.json", R"({"eos_token_id": 3})"};
    QCOMPARE(codesOf(findingsOnFolder({endOfText})), "no_stop_token");
    QCOMPARE(codesOf(findingsOnFolder({endOfText, {"chat_template.jinja", std::string(kChatMl) + "<eos>"}})),
             "");
    QCOMPARE(codesOf(findingsOnFolder({endOfText, {"chat_template.jinja", ""}})), "");
    const auto codesWith = [&](const char* file, const char* text) {
      return codesOf(findingsOnFolder({endOfText, {file, text}}));
    };
    QCOMPARE(codesWith("tokenizer_config.json", R"({"eos_token": "<|im_end|>"})"), "no_stop_token");
    // llama.cpp knows this one by its text.
    QCOMPARE(codesOf(findingsOnGguf({{"eos", wholeKey("tokenizer.ggml.eos_token_id", 3)}})), "");
    QCOMPARE(codesOf(findingsOnFolder({{"generation_config.json", R"({"eos_token_id": [2, 10]})"}})),
             "bad_token_id");
  }

  void onlyAChatModelNeedsToStop() {
    const auto codesWith = [](const std::string& setting, const char* generation) {
      const std::string config = llamaConfig();
      return codesOf(
          findingsOnFolder({{"generation_config.json", generation},
                            {"config.json", config.substr(0, config.rfind('}')) + ", " + setting + "}"}}));
    };
    constexpr auto kEndOfText = R"({"eos_token_id": 3})";
    QCOMPARE(codesWith(R"("architectures": ["LlamaForCausalLM"])", kEndOfText), "no_stop_token");
    QCOMPARE(codesWith(R"("architectures": ["LlamaModel"])", kEndOfText), "");
    QCOMPARE(codesWith(R"("architectures": ["LlamaForSequenceClassification"])", kEndOfText), "");
    constexpr auto kLimited = R"({"eos_token_id": 3, "max_new_tokens": 9})";
    QCOMPARE(codesWith(R"("_name_or_path": "a/b")", kLimited), "");
    QCOMPARE(codesWith(R"("_name_or_path": "a/b-Instruct")", kLimited), "no_stop_token");
  }

  void aTemplatesMarkersMustBeTokens() {
    QCOMPARE(codesOf(findingsOnFolder({{"chat_template.jinja", "<start_of_turn>{{ m }}<end_of_turn>"}})),
             "bad_template");
    QCOMPARE(codesOf(findingsOnFolder({{"chat_template.jinja", "<|user|>{{ m + eos_token }}<|assistant|>"}})),
             "");
    QCOMPARE(codesOf(findingsOnFolder({{"chat_template.jinja", "{# <|eot_id|> #}<|im_end|><|image_pad|>"}})),
             "");
    QCOMPARE(codesOf(findingsOnFolder({{"chat_template.jinja", "{% if m %}<|im_end|>"}})), "bad_template");
  }

  void aSentencePieceModelIsRead() {
    const auto piece = [](const std::string& text, float score, char type) {
      const std::string fields = "\n" + std::string(1, static_cast<char>(text.size())) + text + "\x15" +
                                 bytesOf(score) + "\x18" + type;
      return "\n" + std::string(1, static_cast<char>(fields.size())) + fields;
    };
    const Folder folder;
    const std::string path = folder.write("model.safetensors", safetensorsFile({{"a"}}));
    const std::string bytes = piece("<s>", 0, 3) + piece("▁cat", -2.5F, 1);
    folder.write("tokenizer.model", bytes + "\x12\x01?");
    folder.write("tokenizer_config.json",
                 R"({"added_tokens_decoder": {"2": {"content": "<pad>", "special": true}}})");
    const Tokenizer tokenizer = openModel(path)->tokenizer().value_or(Tokenizer());
    QCOMPARE(tokenizer.size, 3);
    QVERIFY(tokenizer.at(0).type == TokenType::Control && tokenizer.at(2).text == "<pad>");
    QVERIFY(tokenizer.spelling(tokenizer.at(1)) == " cat" && tokenizer.at(1).score == Scalar(-2.5F));
    folder.write("tokenizer.model", bytes.substr(0, bytes.size() - 1));
    QCOMPARE(codesOf(examine(openModel(path)).findings), "bad_side_file");
    folder.write("tokenizer.model", "IQ== 0\nIg== 1\n");
    QCOMPARE(codesOf(examine(openModel(path)).findings), "");
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::TokensTest)
#include "tokens_test.moc"
