#include <QTest>

#include "model/base/text/text.h"
#include "model/reading/formats/open_checkpoint.h"
#include "tests/support/conversions.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class LoadersTest : public QObject {
  Q_OBJECT

  Folder folder_;

  QString messagesOn(const std::string& bytes) const {
    QStringList messages;
    for (const Finding& finding : openCheckpoint(folder_.write("m", bytes)).findings)
      messages << findingText(finding).c_str();
    return messages.join("; ");
  }

  /// Two tensors of four bytes, at these offsets.
  static std::string ggufWithOffsets(uint64_t first, uint64_t second) {
    std::string bytes = ggufFile({}, {{"a"}, {"b"}});
    bytes.resize(std::max<size_t>(bytes.size(), 96 + std::max(first, second) + 4));
    return bytes.replace(24 + 25, 8, bytesOf(first)).replace(24 + 33 + 25, 8, bytesOf(second));
  }

private slots:
  void ggmlWantsEachTensorRightAfterTheLast() {
    QCOMPARE(messagesOn(ggufWithOffsets(0, 32)), "");
    QVERIFY(messagesOn(ggufWithOffsets(0, 64))
                .startsWith("b: its offset is 64, and a stock ggml refuses any but 32"));
    QVERIFY(messagesOn(ggufWithOffsets(32, 0))
                .startsWith("a: its offset is 32, and a stock ggml refuses any but 0"));
    QVERIFY(messagesOn(ggufWithOffsets(0, 36)).startsWith("b: its offset is 36"));
  }

  void ggmlRefusesSomeKeys() {
    QCOMPARE(messagesOn(ggufFile({wholeKey("", 1)}, {})), "a stock ggml refuses a key with no name");
    QVERIFY(messagesOn(ggufFile({ggufString("general.alignment") + bytesOf(10, uint64_t{32})}, {}))
                .endsWith("it must be u32"));
  }

  void swappedPartsAreNamed() {
    const auto part = [&](int name, uint32_t number) {
      return folder_.write(
          fmt::format("split/m-0000{}-of-00002.gguf", name),
          ggufFile({wholeKey("split.no", number), wholeKey("split.count", 2)}, {{std::to_string(number)}}));
    };
    part(2, 1);
    QCOMPARE(findingsOf(openCheckpoint(part(1, 0))), "");
    part(2, 0);
    QCOMPARE(findingsOf(openCheckpoint(part(1, 1))), "ggml_refuses ggml_refuses");
  }

  void safetensorsRefusesHolesAndForeignEntries() {
    QCOMPARE(messagesOn(safetensorsFile(R"({"a":{"dtype":"U8","shape":[1],"data_offsets":[3,4]}})", "1234")),
             "a: the safetensors library refuses the gap of 3 bytes before this tensor");
    QCOMPARE(messagesOn(safetensorsFile(std::vector<StoredTensor>{{"a"}}, R"({"step": 1})")),
             "the safetensors library refuses metadata that is not a string");
    QCOMPARE(messagesOn(safetensorsFile({{"a", "C128", {1}, std::string(16, 0)}})),
             "a: the safetensors library refuses the dtype C128");
  }

  void theWholeFileComesBeforeAnIndex() {
    folder_.write("both/model.safetensors.index.json",
                  R"({"weight_map": {"old": "model-00001-of-00001.safetensors"}})");
    folder_.write("both/model.safetensors", safetensorsFile({{"new"}}));
    QCOMPARE(namesOf(openCheckpoint(folder_.path("both"))), "new");
    folder_.write("both/model-00001-of-00001.safetensors", safetensorsFile({{"old"}}));
    QCOMPARE(namesOf(openCheckpoint(folder_.path("both"))), "new");
    QCOMPARE(findingsOf(openCheckpoint(folder_.path("both"))), "unlisted_file");
  }

  void butDiffusersTakesTheIndexFirst() {
    for (const auto& [component, stem] :
         {std::pair{"vae", "diffusion_pytorch_model"}, {"text_encoder", "model"}}) {
      const std::string shard = fmt::format("{}-00001-of-00001.safetensors", stem);
      const std::string start = fmt::format("pipeline/{}/", component);
      folder_.write(start + stem + ".safetensors.index.json",
                    fmt::format(R"({{"weight_map": {{"shard": "{}"}}}})", shard));
      folder_.write(start + shard, safetensorsFile({{"shard"}}));
      folder_.write(start + stem + ".safetensors", safetensorsFile({{"whole"}}));
    }
    QCOMPARE(namesOf(openCheckpoint(folder_.path("pipeline/vae"))), "shard");
    folder_.write("pipeline/model_index.json",
                  R"({"vae": ["diffusers", "A"], "text_encoder": ["transformers", "B"]})");
    QCOMPARE(namesOf(openCheckpoint(folder_.path("pipeline"))), "text_encoder.whole vae.shard");
    const Checkpoint passedOver =
        openCheckpoint(folder_.path("pipeline/vae/diffusion_pytorch_model.safetensors"));
    QCOMPARE(countOf(passedOver.findings, Severity::Warning), 1);
  }

  void aTensorInTwoShardsIsNamed() {
    folder_.write("two/m-1-of-2.safetensors", safetensorsFile({{"a"}}));
    folder_.write("two/m-2-of-2.safetensors", safetensorsFile({{"a"}, {"b"}}));
    folder_.write("two/m.safetensors.index.json",
                  R"({"weight_map": {"a": "m-1-of-2.safetensors", "b": "m-2-of-2.safetensors"}})");
    QCOMPARE(findingsOf(openCheckpoint(folder_.path("two"))), "duplicate_tensor:a");
  }

  void bigEndianQ5HasItsHighBitsSwappedAsOneWord() {
    // A scale of 1, a minimum of 0, and the high bit of the first value alone.
    for (const auto& [type, start, offset] :
         {std::tuple{6U, std::string("\x3C\0", 2), -16.0}, {7U, std::string("\x3C\0\0\0", 4), 0.0}}) {
      const auto wide = [](uint8_t number) { return std::string(7, 0) + static_cast<char>(number); };
      std::string bytes = "GGUF" + wide(3).substr(4) + wide(1) + wide(0) + wide(1) + "w" + wide(1).substr(4) +
                          wide(32) + wide(type).substr(4) + wide(0);
      bytes.resize(64);
      bytes += start + wide(1).substr(4) + std::string(16, 0);
      const Checkpoint checkpoint = openCheckpoint(folder_.write("m", bytes));
      std::vector<double> expected(32, offset);
      expected[0] += 16;
      QCOMPARE(allValues(*tensorNamed(checkpoint, "w")), expected);
      QCOMPARE(findingsOf(checkpoint), "ggml_refuses");
    }
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::LoadersTest)
#include "loaders_test.moc"
