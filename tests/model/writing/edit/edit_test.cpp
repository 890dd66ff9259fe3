#include <QRegularExpression>
#include <QTest>
#include "model/base/text/text.h"
#include "tests/support/edits.h"
#include "tests/support/models.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class EditTest : public QObject {
  Q_OBJECT

  using Kind = Edit::Kind;

  Folder folder_;
  const std::string gguf_ = folder_.write("chat.gguf", ChatGguf().bytes());
  const std::string plain_ = folder_.write(
      "plain.safetensors",
      safetensorsFile(
          {{"a.0.w", "F32", {2, 2}, bytesOf(1.F, 2.F, 3.F, 4.F)}, {"a.1.w"}, {"b", "I32", {1}, bytesOf(7)}}));

  QString afterSetting(const std::string& assignment, std::string_view key) const {
    return valueOf(*edit(gguf_, {{Kind::Set, assignment}}).model, key);
  }
  QString namesAfter(Edits edits) const { return namesOf(*edit(plain_, std::move(edits)).model->stored()); }

private slots:
  void aKeyKeepsItsTypeAndANewOneGetsTheStandard() {
    QCOMPARE(afterSetting("llama.rope.freq_base=1e4", "llama.rope.freq_base"), "f32 10000");
    QCOMPARE(afterSetting("llama.rope.freq_base=1e5", "llama.rope.freq_base"), "f32 100000");
    QCOMPARE(afterSetting("x:f64[]=[1e9, 1e10, 1e-5]", "x"), "f64[] [1000000000, 1e+10, 1e-05]");
    QCOMPARE(afterSetting("llama.context_length=8", "llama.context_length"), "u32 8");
    QCOMPARE(afterSetting("x:i8=-128", "x"), "i8 -128");
    QCOMPARE(afterSetting("x:U64=18446744073709551615", "x"), "u64 18446744073709551615");
    QCOMPARE(afterSetting("x:f32[]=[1, 2.5]", "x"), "f32[] [1, 2.5]");
    QCOMPARE(afterSetting("general.name=a=b: c", "general.name"), "string a=b: c");
    QCOMPARE(afterSetting("tokenizer.ggml.add_bos_token=True", "tokenizer.ggml.add_bos_token"), "bool true");
  }

  void namesStandForTokensAndEnumerations() {
    QCOMPARE(afterSetting("tokenizer.ggml.eos_token_id=<eos>", "tokenizer.ggml.eos_token_id"), "u32 1");
    QCOMPARE(afterSetting("general.file_type=q4_k_m", "general.file_type"), "u32 15");
    const auto edited =
        edit(gguf_, {{Kind::TokenType, "0=user_defined"}, {Kind::Set, "tokenizer.ggml.token_type[1]=1"}});
    QCOMPARE(valueOf(*edited.model, kTokenTypesKey), "i32[] [4, 1, 3]");
    QCOMPARE(valueOf(*edited.original, kTokenTypesKey), "i32[] [1, 3, 3]");
  }

  void whatDoesNotFitIsRefused() {
    const std::string absent = folder_.path("absent");
    const std::vector<std::pair<Edit, const char*>> cases{
        {{Kind::Set, "llama.block_count=-1"}, "from 0 to 4294967295"},
        {{Kind::Set, "llama.block_count=4294967296"}, "does not fit"},
        {{Kind::Set, "llama.block_count=1.5"}, "does not fit"},
        {{Kind::Set, "llama.rope.freq_base=1e39"}, "does not fit"},
        {{Kind::Set, "x:i8=128"}, "from -128 to 127"},
        {{Kind::Set, "x:u8[]=[256]"}, "does not fit"},
        {{Kind::Set, "x:bool=maybe"}, "true or false"},
        {{Kind::Set, "x=1"}, "needs a type"},
        {{Kind::Set, "x:int=1"}, "no type 'int'"},
        {{Kind::Set, "x"}, "KEY=VALUE"},
        {{Kind::Set, "general.name=\xFF"}, "UTF-8"},
        {{Kind::Set, "general.alignment=48"}, "power of two"},
        {{Kind::Set, "split.count:u16=2"}, "split keys"},
        {{Kind::Set, "tokenizer.ggml.token_type[3]=1"}, "has 3 items"},
        {{Kind::SetFile, "general.name=" + absent}, "absent cannot be read"},
        {{Kind::TokenType, "1=loud"}, "control"},
        {{Kind::Delete, "general"}, "no key"},
        {{Kind::Drop, "token_embd"}, "no tensor"},
        {{Kind::Rename, "(.*)=same"}, "would both be named"},
        {{Kind::Rename, "(=x"}, "not valid"},
        {{Kind::Rename, "embd=x"}, "changes no name"},
        {{Kind::Rename, "token.*=" + std::string(64, 'x')}, "63 bytes"},
        {{Kind::Cast, "Q8_0"}, "F32, F16 or BF16"}};
    for (const auto& each : cases) {
      const QString error = errorOf([&] { edit(gguf_, {each.first}); });
      QVERIFY2(error.startsWith("--") && error.contains(each.second),
               (each.first.value + ": " + error.toStdString()).c_str());
    }
  }

  void aValueThatIsThereAlreadyChangesNothing() {
    const EditedModel edited = edit(gguf_, {Edit::set("llama.rope.freq_base", "500000"), {Kind::Keep, "*"}});
    QCOMPARE(edited.model, edited.original);
  }

  void aTextFileCountsAsTheSameHoweverItWasSaved() {
    const std::string path = folder_.write("t.jinja", "\xEF\xBB\xBFone\r\ntwo\r\n");
    const auto edited = edit(gguf_, {{Kind::SetFile, "tokenizer.chat_template=" + path}});
    QCOMPARE(valueOf(*edited.model, "tokenizer.chat_template"), "string one\\ntwo\\n");
  }

  void aTokenizerIsTakenWholeButOnlyFromASoundFile() {
    const std::string broken = folder_.write("broken.gguf", ChatGguf{9, 1, ""}.bytes());
    const auto mended =
        edit(broken, {Edit::set("tokenizer.ggml.bos_token_id", "0"), {Kind::TokenizerFrom, gguf_}});
    for (const char* key : {"tokenizer.ggml.eos_token_id", "tokenizer.ggml.token_type",
                            "tokenizer.chat_template", "tokenizer.ggml.bos_token_id"})
      QCOMPARE(valueOf(*mended.model, key), valueOf(*openModel(gguf_), key));
    QVERIFY(errorOf([&] { edit(gguf_, {{Kind::TokenizerFrom, broken}}); }).contains("not sound"));
  }

  void tensorsAreRenamedDroppedAndKeptInOrder() {
    QCOMPARE(namesAfter({{Kind::Rename, "a\\.(\\d)\\.w=c.${\\1+1}"}}), "c.1 c.2 b");
    QCOMPARE(namesAfter({{Kind::Rename, "a\\.(\\d)\\.w=a.${1-\\1}.w"}}), "a.1.w a.0.w b");
    QCOMPARE(namesAfter({{Kind::Drop, "a.0.*"}, {Kind::Rename, "b=a.0.w"}}), "a.1.w a.0.w");
    QCOMPARE(namesAfter({{Kind::Keep, "b"}, {Kind::Keep, "a.1*"}}), "a.1.w b");
  }

  void valuesAreReplacedInTheTensorsOwnDType() {
    const auto replaced = [&](const std::string& npy) {
      const auto edited = edit(plain_, {{Kind::Replace, "a.0.w=" + folder_.write("x.npy", npy)}});
      const TensorPtr tensor = tensorNamed(*edited.model->stored(), "a.0.w");
      return tensor->layout().elementType == DType::F32 ? allValues(*tensor) : std::vector<double>();
    };
    QCOMPARE(replaced(npyFile("<f8", "(2, 2)", bytesOf(5., 6., 7., 8.), true)),
             (std::vector<double>{5, 7, 6, 8}));
    QVERIFY(errorOf([&] { replaced(npyFile("<f4", "(4,)", std::string(16, 0))); }).contains("shape is [4]"));
    QVERIFY(errorOf([&] { replaced(npyFile("<f4", "(2, 2)", "cut")); }).contains("outside its file"));
    QVERIFY(errorOf([&] { replaced(npyFile("|O", "(2, 2)", "")); }).contains("never run"));
  }

  void aCastSparesWhatMustStay() {
    const auto typesAfter = [](const std::string& path) {
      const EditedModel edited = edit(path, {{Kind::Cast, "bf16"}});
      QStringList types;
      for (const TensorInfo& tensor : edited.model->stored()->tensors)
        types << QString::fromStdString(tensor.typeText());
      return types.join(' ') + ", " + valueOf(*edited.model, "general.file_type");
    };
    QCOMPARE(typesAfter(plain_), "BF16 BF16 I32, absent");
    QCOMPARE(typesAfter(gguf_), "BF16 F32, u32 32");
    const std::string scaled = folder_.write(
        "fp8.safetensors",
        safetensorsFile({{"m.weight", "F8_E4M3", {1, 2}, "88"}, {"m.weight_scale"}, {"n.weight"}}));
    QCOMPARE(typesAfter(scaled), "F8_E4M3 (FP8 codes) F32 BF16, absent");
  }

  void aSettingChangesAndEveryOtherByteOfItsFileStays() {
    const Folder folder;
    const std::string path = writeLlama(folder, llamaWeights(),
                                        "{\r\n \"a\": 1e+30, \"s\": \"}\\\"\",\r\n \"text_config\": {\"n\": "
                                        "1, \"m\": [NaN]},\r\n \"z\": true\r\n}");
    const auto textAfter = [&](Edits edits) {
      return QString::fromStdString(
          edit(path, std::move(edits)).model->sideFiles().edited().at("config.json").value_or(""));
    };
    QCOMPARE(textAfter({Edit::set("config.json: text_config.n", "[1, 2]"), Edit::set("config.json: s", "7"),
                        Edit::set("config.json: new", "x")}),
             "{\r\n \"a\": 1e+30, \"s\": \"7\",\r\n \"text_config\": {\"n\": [1, 2], \"m\": [NaN]},\r\n "
             "\"z\": true,\r\n \"new\": \"x\"\r\n}");
    QCOMPARE(textAfter({{Kind::Delete, "config.json: [az]"}, {Kind::Delete, "config.json: text_config.*"}}),
             "{\r\n \"s\": \"}\\\"\",\r\n \"text_config\": {}\r\n}");
    QVERIFY(errorOf([&] { textAfter({Edit::set("config.json: a", "many")}); }).contains("takes a number"));
    QVERIFY(errorOf([&] { textAfter({Edit::set("config.json: z", "1")}); }).contains("true or false"));
    QVERIFY(textAfter({Edit::set("config.json: a", "2"), Edit::set("config.json: text_config.n", "1e3")})
                .contains(QRegularExpression(": 2.0,.*\\s*.*: 1000,")));
    QVERIFY(errorOf([&] {
              textAfter({Edit::set("config.json: text_config.n", "1.5")});
            }).contains("whole number"));
    QVERIFY(errorOf([&] { textAfter({Edit::set("z", "false")}); }).contains("did you mean 'config.json: z'"));
    QVERIFY(errorOf([&] { textAfter({Edit::set("config.json:z", "false")}); }).contains("is named as in"));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::EditTest)
#include "edit_test.moc"
