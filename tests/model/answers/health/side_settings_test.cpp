// Side files and keys that are at odds with themselves.
#include <QTest>

#include "model/answers/health/examination.h"
#include "model/base/text/text.h"
#include "tests/support/conversions.h"
#include "tests/support/edits.h"
#include "tests/support/models.h"

namespace loupe::test {

class SideSettingsTest : public QObject {
  Q_OBJECT

  using Files = std::map<std::string, std::string>;

  static constexpr auto kChatTokenizer =
      R"({"model": {"vocab": {"a": 0}}, "added_tokens": [{"id": 1, "content": "<eos>", "special": true},
                                                         {"id": 2, "content": "<|im_end|>", "special": true}]})";

  static std::string configWith(std::string_view members) {
    return fmt::format("{}, {}}}", llamaConfig().substr(0, llamaConfig().rfind('}')), members);
  }

  std::string modelWith(const Files& files) {
    const std::string name = fmt::format("model{}/", ++models_);
    folder_.write(name + "config.json", llamaConfig());
    for (const auto& [file, text] : files) folder_.write(name + file, text);
    return folder_.write(name + "model.safetensors", llamaWeights().safetensors());
  }

  QString codesWith(const Files& files) { return codesOf(examine(openModel(modelWith(files))).findings); }

  /// The saved copy with the fix of its one problem, which must lead to a key or a token.
  ModelPtr mended(const Files& files) {
    const std::string path = modelWith(files);
    const Examination examined = examine(openModel(path));
    const Finding finding = groupFindings(examined.findings).at(0).first();
    const bool hasKey =
        std::ranges::count(examined.model->keys(), finding.key.value_or(""), &MetadataEntry::key) > 0;
    ModelPtr copy =
        openModel(saveCopy(path, finding.fix, {.path = folder_.path(fmt::format("copy{}", models_))}));
    if ((!hasKey && !finding.token) || !codesOf(examine(copy).findings).isEmpty())
      QTest::qFail(finding.message.c_str(), __FILE__, __LINE__);
    return copy;
  }

  std::vector<Finding> findingsOnGguf(const std::vector<std::string>& keys) {
    return examine(openModel(folder_.write(fmt::format("{}.gguf", ++models_), ggufFile(keys, {})))).findings;
  }

  Folder folder_;
  int models_ = 0;

private slots:
  void aListForEachLayerHasTheirNumber() {
    const auto withList = [](std::string_view list) { return Files{{"config.json", configWith(list)}}; };
    QCOMPARE(codesWith(withList(R"("layer_types": ["a", "b", "a", "b"])")), "");
    QCOMPARE(codesWith(withList(R"("layer_types": ["a", "b", "a"])")), "config_mismatch");
    QCOMPARE(codesWith(withList(R"("no_rope_layers": [1, 0, 1])")), "config_mismatch");
    QCOMPARE(codesWith(withList(R"("no_rope_layers": [1, 0, 1, 0, 1])")), "");
    QCOMPARE(codesWith(withList(R"("vision_config": {"num_hidden_layers": 1, "layer_types": ["a", "a"]})")),
             "config_mismatch");
    QVERIFY(valueOf(*mended(withList(R"("layer_types": ["a", "a", "a", "a", "a"])")),
                    "config.json: layer_types") != "absent");
    // It is not known which layer went.
    QVERIFY(examine(openModel(modelWith(withList(R"("layer_types": ["a", "b", "a", "b", "a"])"))))
                .findings.at(0)
                .fix.empty());
  }

  void soDoesOneInAGguf() {
    const auto mismatchesWith = [&](const std::vector<int32_t>& heads) {
      const std::vector<Finding> findings =
          findingsOnGguf({textKey("general.architecture", "novel"), wholeKey("novel.block_count", 2),
                          wholesKey("novel.attention.head_count", heads)});
      return std::ranges::count(findings, std::optional<std::string>("novel.attention.head_count"),
                                &Finding::key);
    };
    QCOMPARE(mismatchesWith({4, 4}), 0);
    QCOMPARE(mismatchesWith({4, 4, 4}), 1);
  }

  void samplingThatIsTunedMustBeOn() {
    const auto generating = [](const char* settings) { return Files{{"generation_config.json", settings}}; };
    QCOMPARE(codesWith(generating(R"({"do_sample": true, "temperature": 0.6})")), "");
    QCOMPARE(codesWith(generating(R"({"temperature": 1.0, "top_k": 50, "top_p": 1})")), "");
    QCOMPARE(codesWith(generating(R"({"do_sample": false, "temperature": 0})")), "");
    QCOMPARE(codesWith(generating(R"({"penalty_alpha": 0.6, "top_k": 4})")), "");
    QCOMPARE(codesWith(generating(R"({"top_k": 0})")), "");
    QCOMPARE(codesWith(generating(R"({"do_sample": false, "min_p": 0.1})")), "sampling_ignored");
    QCOMPARE(codesWith(generating(R"({"do_sample": true, "temperature": 0})")), "config_mismatch");
    QCOMPARE(valueOf(*mended(generating(R"({"top_p": 0.9})")), "generation_config.json: do_sample"),
             "bool true");
  }

  void aGenerativeModelsTokenizerMustNotTruncate() {
    const auto cutAt = [](int length, std::string_view architecture) {
      return Files{
          {"tokenizer.json",
           fmt::format(R"({{"truncation": {{"max_length": {}}}, "model": {{"vocab": {{"a": 0}}}}}})",
                       length)},
          {"config.json", configWith(fmt::format(
                              R"("max_position_embeddings": 4096, "architectures": ["{}"])", architecture))}};
    };
    QCOMPARE(codesWith(cutAt(512, "LlamaForCausalLM")), "truncating_tokenizer");
    QCOMPARE(codesWith(cutAt(4096, "LlamaForCausalLM")), "");
    QCOMPARE(codesWith(cutAt(512, "LlamaModel")), "");
    const Path copy = mended(cutAt(512, "LlamaForCausalLM"))->stored()->path;
    QCOMPARE(readFile((copy.parent() / "tokenizer.json").string()),
             R"({"truncation": null, "model": {"vocab": {"a": 0}}})");
  }

  void twoIdsMustNotShareAText() {
    const auto findingsWith = [&](const std::vector<std::string>& tokens) {
      return findingsOnGguf(
          {textKey("tokenizer.ggml.model", "llama"), textsKey("tokenizer.ggml.tokens", tokens)});
    };
    // llama.cpp gives each empty token a text of its own.
    QCOMPARE(codesOf(findingsWith({"a", "", "A", ""})), "");
    const Finding repeated = findingsWith({"a", "b", "c", "b"}).at(0);
    QVERIFY(repeated.code.name == "duplicate_token" && repeated.code.severity == Severity::Error &&
            repeated.token == 3);
    QCOMPARE(codesWith({{"tokenizer.json",
                         R"({"model": {"vocab": {"a": 0}}, "added_tokens": [{"id": 1, "content": "a"}]})"}}),
             "duplicate_token");
  }

  void generateTakesItsStopsFromOneFile() {
    const Files chat{{"tokenizer.json", kChatTokenizer},
                     {"tokenizer_config.json", R"({"eos_token": "<|im_end|>"})"},
                     {"chat_template.jinja", kEndsEachTurn}};
    const auto with = [&](Files files) {
      files.insert(chat.begin(), chat.end());
      return files;
    };
    const Files::value_type stopsAtTurn{"config.json", configWith(R"("eos_token_id": 2)")};
    QCOMPARE(codesWith(with({stopsAtTurn})), "");
    QCOMPARE(valueOf(*mended(with({{"config.json", configWith(R"("eos_token_id": 1)")}})),
                     "config.json: eos_token_id"),
             "list [1, 2]");
    QCOMPARE(valueOf(*mended(with({stopsAtTurn, {"generation_config.json", R"({"max_length": 9})"}})),
                     "generation_config.json: eos_token_id"),
             "list [2]");
  }

  void aChatGgufWithNoTemplateGetsANote() {
    const auto notesOn = [&](const ChatGguf& gguf) {
      const std::string path = folder_.write(fmt::format("{}.gguf", ++models_), gguf.bytes());
      return codesOf(examine(openModel(path)).findings, true).count("no_template");
    };
    QCOMPARE(notesOn({.chatTemplate = ""}), 1);
    QCOMPARE(notesOn({.eos = 1, .chatTemplate = ""}), 0);
    QCOMPARE(notesOn({}), 0);
    QCOMPARE(codesOf(findingsOnGguf(
                         {textKey("general.name", "Tiny 1B It"), textsKey("tokenizer.ggml.tokens", {"a"})}),
                     true),
             "no_template");
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::SideSettingsTest)
#include "side_settings_test.moc"
