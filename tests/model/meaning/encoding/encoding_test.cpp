#include <QTest>

#include "model/base/text/text.h"
#include "model/meaning/open/model.h"
#include "tests/support/prompts.h"

namespace loupe::test {

class EncodingTest : public QObject {
  Q_OBJECT

  Folder folder_;

  /// `content` is the file of the case before, and becomes this one's.
  ModelPtr openCase(const JsonTree& tested, std::string& content) const {
    const auto lengthOf = [&](const char* key) {
      return static_cast<size_t>(statedWhole(tested[key].value).value_or(0));
    };
    content.replace(lengthOf("same_start"), content.size() - lengthOf("same_start") - lengthOf("same_end"),
                    QByteArray::fromBase64(QByteArray::fromStdString(std::string(tested["middle"].text())))
                        .toStdString());
    const std::string name(tested["name"].text());
    const std::string path = folder_.write(fmt::format("{}/{}", name, tested["file"].text()), content);
    return openModel(path.ends_with(".gguf")
                         ? path
                         : folder_.write(name + "/model.safetensors", safetensorsFile({{"w"}})));
  }

  static TokenIds idsIn(const JsonTree& list) {
    TokenIds ids(list.items.size());
    std::ranges::transform(list.items, ids.begin(),
                           [](const JsonTree& id) { return statedWhole(id.value).value_or(-1); });
    return ids;
  }

  /// The source of the chat model, with a part of its tokenizer.json replaced.
  ModelPtr sourceWith(std::string_view old, std::string_view with) const {
    Conversion chat = chatConversion();
    std::string& json = chat.files["tokenizer.json"];
    json.replace(json.find(old), old.size(), with);
    return openModel(chat.write(folder_)[0]);
  }

  static std::string randomText(Random& random) {
    const auto pieces = split("a|the| |  |\n|\r\n|2026|7|'S|.|é|e\u0301|東|🙂|\u00A0|<", '|');
    std::string text;
    for (int64_t count = random.between(0, 30); count > 0; --count)
      text += random.between(0, 9) == 0 ? "<|im_end|>" : pieces[random.between(0, std::ssize(pieces) - 1)];
    return text;
  }

private slots:
  void eachTokenizerGivesTheIdsOfItsOwnLibrary() {
    const JsonTree fixture = promptFixture("tokenizers.z");
    QCOMPARE_GT(std::ssize(fixture["cases"].items), 60);
    for (std::string content; const JsonTree& tested : fixture["cases"].items) {
      const ModelPtr model = openCase(tested, content);
      for (size_t number = 0; const JsonTree& wanted : tested["ids"].items) {
        const std::string_view text = fixture["texts"].items[number++].text();
        if (wanted.kind != JsonTree::Kind::List) continue;
        const std::string place = fmt::format("{}, text {}", tested["name"].text(), number);
        QTest::qVerify(model->encoder().encodeFramed(text) == idsIn(wanted), "the same ids", place.c_str(),
                       __FILE__, __LINE__);
      }
    }
  }

  void byteLevelTokensSpellAnyTextUnderEveryPreTokenizer() {
    const ModelPtr gguf = openModel(chatConversion().write(folder_)[1]);
    const Tokenizer tokenizer = gguf->tokenizer().value_or(Tokenizer());
    Random random;
    for (const auto& names : preTokenizerNames()) {
      const Encoder encoder =
          ggufEncoder(*gguf->stored(), gguf->encoder().vocabulary, {{"pre", std::string(names.back())}});
      // The others mark spaces, and need a vocabulary of their own kind.
      if (!encoder.normalisers.empty()) continue;
      for (int round = 0; round < 30; ++round) {
        const std::string text = randomText(random);
        std::string spelt;
        for (const TokenId id : encoder.encode(text)) spelt += tokenizer.spelling(tokenizer.at(id));
        QCOMPARE(spelt, text);
      }
    }
  }

  void aSoundConversionGivesItsSourcesIdsForAnyText() {
    const auto [source, gguf] = chatConversion().write(folder_);
    const std::array models{openModel(source), openModel(gguf)};
    Random random;
    for (int round = 0; round < 500; ++round) {
      const std::string text = randomText(random);
      QVERIFY2(models[0]->encoder().encodeFramed(text) == models[1]->encoder().encodeFramed(text),
               text.c_str());
    }
  }

  void whatIsNotKnownIsNeverGuessed() {
    QVERIFY_THROWS_EXCEPTION(UnknownTokenizer, sourceWith("Digits", "UnicodeScripts")->encoder());
    QVERIFY_THROWS_EXCEPTION(UnknownTokenizer, sourceWith("\"BPE\"", "\"BPE\", \"dropout\": 0.1")->encoder());
    Conversion chat = chatConversion();
    chat.keys["pre"] = textKey("tokenizer.ggml.pre", "smollm9");
    QVERIFY_THROWS_EXCEPTION(UnknownTokenizer, openModel(chat.write(folder_)[1])->encoder());
    chat.files.erase("tokenizer.json");
    chat.files["vocab.txt"] = "[UNK]\n[CLS]\n[SEP]";
    chat.files["tokenizer_config.json"] = "{\"tokenizer_class\": \"BertJapaneseTokenizer\"}";
    QVERIFY_THROWS_EXCEPTION(UnknownTokenizer, openModel(chat.write(folder_)[0])->encoder());
  }

  void aLoneVocabularyFindsAddedWordsInAnyCase() {
    Conversion chat = chatConversion();
    chat.files = {{"vocab.txt", "[UNK]\n[CLS]\n[SEP]"}, {"added_tokens.json", "{\"covid\": 3}"}};
    QCOMPARE(openModel(chat.write(folder_)[0])->encoder().encodeFramed("COVID"), (TokenIds{1, 3, 2}));
  }

  void t5sSentinelsCountDownAfterItsPieces() {
    const auto piece = [](const std::string& text) {
      const std::string message = "\n" + std::string(1, static_cast<char>(text.size())) + text;
      return "\n" + std::string(1, static_cast<char>(message.size())) + message;
    };
    Conversion chat = chatConversion();
    chat.files = {{"spiece.model", piece("a") + piece("</s>")},
                  {"tokenizer_config.json", "{\"tokenizer_class\": \"T5Tokenizer\", \"extra_ids\": 3}"}};
    QCOMPARE(openModel(chat.write(folder_)[0])->encoder().encodeFramed("<extra_id_0><extra_id_2>"),
             (TokenIds{4, 2, 1}));
  }

  void faultyPatternsAndMapsAreErrors() {
    const auto errorWith = [&](const std::string& pattern) {
      const std::string step =
          "\"Split\", \"behavior\": \"Isolated\", \"pattern\": {\"Regex\": \"" + pattern + "\"}";
      return errorOf([&] { sourceWith("\"Digits\"", step)->encoder().encode(std::string(50, 'a')); });
    };
    QVERIFY(errorWith("(a").contains("is faulty"));
    QVERIFY(errorWith("(a|aa)+(?!.?)").contains("limit"));
    QVERIFY(errorOf([] { CharacterMap(bytesOf(uint32_t{64}, uint32_t{0})); }).contains("cut short"));
    QVERIFY(errorOf([] {
              CharacterMap(bytesOf(uint32_t{4}, uint32_t{0})).replacementsAt("a");
            }).contains("damaged"));
  }

  void anInvalidByteIsReadAsAReplacementCharacter() {
    const ModelPtr gguf = openModel(chatConversion().write(folder_)[1]);
    QCOMPARE(gguf->encoder().encode("a\xFF"), (TokenIds{'a', 0xEF, 0xBF, 0xBD}));
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::EncodingTest)
#include "encoding_test.moc"
