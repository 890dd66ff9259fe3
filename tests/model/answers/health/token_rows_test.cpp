#include <QTest>

#include "model/answers/health/value_check.h"
#include "model/base/text/text.h"
#include "tests/support/conversions.h"
#include "tests/support/models.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class TokenRowsTest : public QObject {
  Q_OBJECT

  static constexpr int64_t kWidth = 128;

  static std::vector<Finding> findingsOn(const std::string& path) {
    return checkAllValues(examine(openModel(path)), {});
  }

  /// Ordinary tokens with random rows, and one added token whose row `lastRowOf` makes from theirs.
  static std::vector<Finding> findingsWithAdded(
      int64_t ordinary, const std::string& text,
      const std::function<std::vector<float>(const std::vector<float>&)>& lastRowOf) {
    std::vector<float> values = Random().normal(ordinary * kWidth, 0.5F);
    std::ranges::copy(lastRowOf(values), std::back_inserter(values));
    std::vector<std::string> vocabulary(ordinary);
    for (int64_t id = 0; id < ordinary; ++id) vocabulary[id] = fmt::format("\"t{}\": {}", id, id);
    const Folder folder;
    folder.write("config.json", R"({"model_type": "novel", "initializer_range": 0.02})");
    folder.write(
        "tokenizer.json",
        fmt::format(R"({{"model": {{"vocab": {{{}}}}}, "added_tokens": [{{"id": {}, "content": "{}"}}]}})",
                    joined(vocabulary, ","), ordinary, text));
    return findingsOn(folder.write(
        "model.safetensors",
        safetensorsFile({{"embed_tokens.weight", "F32", {ordinary + 1, kWidth}, bytesOf(values)}})));
  }

  static std::vector<float> meanRowOf(const std::vector<float>& values) {
    std::vector<float> mean(kWidth);
    for (size_t i = 0; i < values.size(); ++i)
      mean[i % kWidth] += values[i] * kWidth / static_cast<float>(values.size());
    return mean;
  }

  static auto rowOfSize(float size) {
    return [size](const std::vector<float>& /*others*/) {
      std::vector<float> row(kWidth, size);
      for (size_t i = 0; i < row.size(); i += 2) row[i] = -size;
      return row;
    };
  }

  /// A Q8_0 weight of 128 rows, of which row 5 has a scale of zero and these codes. The end of text is that
  /// token or 0.
  static QString codesWithZeroRow(const std::string& name, const std::string& codes, uint32_t eos = 0) {
    std::string bytes;
    std::vector<std::string> tokens;
    Random random;
    for (int row = 0; row < 128; ++row) {
      bytes += row == 5 ? bytesOf(uint16_t{0}) + codes : bytesOf(uint16_t{0x2000}) + random.bytes(32);
      tokens.push_back(fmt::format("t{}", row));
    }
    const Folder folder;
    const std::vector keys{textsKey("tokenizer.ggml.tokens", tokens),
                           wholeKey("tokenizer.ggml.eos_token_id", eos)};
    return codesOf(findingsOn(folder.write("m.gguf", ggufFile(keys, {{name, 8, {32, 128}, bytes}}))), true);
  }

private slots:
  void anAddedTokenThatWasNeverTrainedIsFound() {
    const QString found = "untrained_rows:embed_tokens.weight";
    const std::vector<Finding> ofMean = findingsWithAdded(1023, "<think>", meanRowOf);
    QCOMPARE(codesOf(ofMean), found);
    QVERIFY(ofMean.at(0).token == 1023 && ofMean.at(0).index == Index({1023, 0}));
    QCOMPARE(codesOf(findingsWithAdded(1024, "<think>", rowOfSize(0.02F))), found);
    QCOMPARE(codesOf(findingsWithAdded(1024, "<think>", rowOfSize(1)), true), "");
  }

  void whatAModelsMakersKeepInReserveIsNoProblem() {
    QCOMPARE(codesOf(findingsWithAdded(1024, "<|reserved_7|>", meanRowOf), true), "");
    const std::vector<Finding> inRoundEmbedding =
        findingsWithAdded(1023, "<|vision_start|>", rowOfSize(1e-20F));
    QVERIFY(inRoundEmbedding.size() == 1 && inRoundEmbedding[0].code.severity == Severity::Note);
  }

  void aRowThatWasNextToZeroIsNoLoss() {
    const std::string ofTinyValues = Random().bytes(32);
    const std::string ofZeros(32, '\0');
    QCOMPARE(codesWithZeroRow("blk.0.ffn_up.weight", ofTinyValues), "");
    QCOMPARE(codesWithZeroRow("blk.0.ffn_up.weight", ofZeros), "zero_rows:blk.0.ffn_up.weight");
    QCOMPARE(codesWithZeroRow("token_embd.weight", ofTinyValues), "");
    QCOMPARE(codesWithZeroRow("token_embd.weight", ofZeros), "usual_zeros:token_embd.weight");
    QCOMPARE(codesWithZeroRow("token_embd.weight", ofTinyValues, 5), "zero_rows:token_embd.weight");
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::TokenRowsTest)
#include "token_rows_test.moc"
