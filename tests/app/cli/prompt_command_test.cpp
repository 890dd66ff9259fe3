#include <QTest>
#include <nlohmann/json.hpp>

#include "tests/support/command_runner.h"
#include "tests/support/prompts.h"

namespace loupe::test {

using nlohmann::json;

class PromptCommandTest : public QObject, CommandRunner {
  Q_OBJECT

  Folder folder_;
  std::string source_ = chatConversion().write(folder_)[0];
  std::string chat_ =
      folder_.write("chat.json", json{{"messages", {{{"role", "u"}, {"content", "20"}}}}}.dump());

  json field(const char* name) const { return json::parse(printed())[name]; }

private slots:
  void aTextGetsItsIdsAndTokens() {
    QCOMPARE(run({"prompt", source_, "--text-file",
                  folder_.write("t.txt", "\xEF\xBB\xBF"
                                         "a the\r\n"),
                  "--json"}),
             0);
    QVERIFY(field("text") == "a the\r\n" && field("raised").is_null());
    QVERIFY(field("ids") == json({'a', 262, '\r', '\n'}));
    QVERIFY(field("tokens") == json({"a", "Ġthe", "č", "Ċ"}));
  }

  void textFromATemplateCannotDriveTheTerminal() {
    QCOMPARE(run({"prompt", source_, "--chat", chat_, "--template", folder_.write("t.jinja", "\x1B[2J")}), 0);
    QVERIFY(printed().find('\x1B') == std::string::npos);
  }

  void aDifferenceHasItsPositionAndExitsWithOne() {
    Conversion chat = chatConversion();
    QCOMPARE(run({"prompt", source_, "--chat", chat_, "--against", chat.write(folder_)[1], "--json"}), 0);
    QVERIFY(field("text") == "<|im_start|>u\n20<|im_end|>\n" && field("first_difference").is_null());
    chat.keys["pre"] = textKey("tokenizer.ggml.pre", "llama-bpe");
    QCOMPARE(run({"prompt", source_, "--chat", chat_, "--against", chat.write(folder_)[1], "--json"}), 1);
    QVERIFY(field("first_difference") == 3 && field("other")["ids"][3] == 256);
  }

  void aTemplateThatRaisesExitsWithOneAndOneThatIsNotKnownWithTwo() {
    const auto runWith = [&](const char* text) {
      return run(
          {"prompt", source_, "--chat", chat_, "--template", folder_.write("t.jinja", text), "--json"});
    };
    QCOMPARE(runWith("\n{{ raise_exception('No such role') }}"), 1);
    QVERIFY(field("raised") == "No such role" && field("raised_line") == 2 && field("text").is_null());
    QCOMPARE(runWith("{% include 'other' %}"), 2);
    QCOMPARE(runWith("{{ 'a' * 99999999 }}"), 2);
  }

  void badInputExitsWithTwo() {
    QCOMPARE(run({"prompt", source_}), 2);
    QCOMPARE(run({"prompt", source_, "--text", "a", "--chat", chat_}), 2);
    QCOMPARE(run({"prompt", source_, "--text-file", folder_.write("latin.txt", "caf\xE9")}), 2);
    QCOMPARE(run({"prompt", source_, "--chat", folder_.write("list.json", "{\"messages\": [1]}")}), 2);
    QCOMPARE(run({"prompt", source_, "--chat", chat_, "--template-name", "rag"}), 2);
    QCOMPARE(run({"prompt", fixturePath("dtypes.safetensors"), "--text", "a"}), 2);
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::PromptCommandTest)
#include "prompt_command_test.moc"
