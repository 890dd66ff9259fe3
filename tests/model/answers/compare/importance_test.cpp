#include <QTest>
#include <cmath>

#include "model/answers/compare/measure/importance.h"
#include "model/answers/compare/report/quantise_flags.h"
#include "tests/support/conversions.h"

namespace loupe::test {

class ImportanceTest : public QObject {
  Q_OBJECT

  Folder folder_;

  std::string model(const char* name, const Shape& ne, const std::vector<float>& values) const {
    return folder_.write(name, ggufFile({}, {{"w", 0, ne, bytesOf(values)}}));
  }

  static std::optional<double> errorOfW(const std::string& a, const std::string& b,
                                        const std::string& imatrix) {
    const Comparison comparison = compareFiles(a, b, {.importance = std::make_shared<Importance>(imatrix)});
    return comparison.pairs.front().weightedError();
  }

private slots:
  void bothFormatsWeightTheColumns() {
    const std::string a = model("a", {2, 2}, {1, 2, 3, 4});
    const std::string b = model("b", {2, 2}, {2, 2, 3, 2});
    const std::string gguf =
        folder_.write("i.gguf", ggufFile({}, {{"w.in_sum2", 0, {2, 1}, bytesOf(90.0F, 10.0F)},
                                              {"w.counts", 0, {1, 1}, bytesOf(10.0F)}}));
    const std::string legacy = folder_.write("i.dat", bytesOf(1, 1) + "w" + bytesOf(5, 2, 45.0F, 5.0F));
    for (const std::string& imatrix : {gguf, legacy})
      QCOMPARE(errorOfW(a, b, imatrix).value_or(0), std::sqrt((9 * 1 + 1 * 4.0) / (9 * 10 + 1 * 20)));
    QVERIFY(
        !errorOfW(a, b, folder_.write("long.dat", bytesOf(1, 1) + "w" + bytesOf(5, 3, 1.0F, 1.0F, 1.0F))));
  }

  void eachExpertHasItsOwnWeights() {
    const std::string imatrix =
        folder_.write("i.gguf", ggufFile({}, {{"w.in_sum2", 0, {2, 2}, bytesOf(8.0F, 2.0F, 3.0F, 5.0F)},
                                              {"w.counts", 0, {1, 2}, bytesOf(2.0F, 1.0F)}}));
    QCOMPARE(errorOfW(model("a", {2, 1, 2}, {1, 1, 1, 1}), model("b", {2, 1, 2}, {2, 1, 1, 3}), imatrix)
                 .value_or(0),
             std::sqrt((4 + 5 * 4.0) / (4 + 1 + 3 + 5)));
  }

  void aStackThatIsNoExpertsHasOneCount() {
    const std::string imatrix =
        folder_.write("i.gguf", ggufFile({}, {{"w.in_sum2", 0, {4, 1}, bytesOf(8.0F, 2.0F, 3.0F, 5.0F)},
                                              {"w.counts", 0, {1, 1}, bytesOf(2.0F)}}));
    QCOMPARE(errorOfW(model("a", {2, 1, 2}, {1, 1, 1, 1}), model("b", {2, 1, 2}, {2, 1, 1, 3}), imatrix)
                 .value_or(0),
             std::sqrt((8 + 5 * 4.0) / (8 + 2 + 3 + 5)));
  }

  void anotherFileIsRefused() {
    for (const std::string& path :
         {model("a", {1}, {1}), folder_.write("empty", ""), folder_.write("text", "a few words of text"),
          folder_.write("cut.dat", bytesOf(1, 1) + "w" + bytesOf(5, 2, 45.0F))})
      QVERIFY2(errorOf([&] { const Importance importance(path); }).contains("importance"), path.c_str());
  }

  void flagsKeepTheOtherLayersAsTheyAre() {
    const auto withTypes = [&](const char* name, std::array<uint32_t, 4> types) {
      std::vector<GgufTensor> tensors;
      tensors.reserve(types.size());
      for (const uint32_t type : types)
        tensors.push_back({fmt::format("blk.{}.attn_v.weight", tensors.size()),
                           type,
                           {32, 2},
                           std::string(traitsOf(dtypeWithGgmlId(type)).bytesFor(64), 0)});
      return folder_.write(name, ggufFile({}, tensors));
    };
    const Comparison comparison =
        compareFiles(withTypes("plain", {0, 0, 0, 0}), withTypes("mixed", {2, 8, 2, 8}));
    QCOMPARE(quantiseFlagsFor(comparison, std::array{0}, DType::Q8_0).text,
             "--tensor-type '^blk\\.0\\.attn_v\\.weight$=q8_0' --tensor-type "
             "'^blk\\.(2)\\.attn_v\\.weight$=q4_0' --tensor-type '^blk\\.(1|3)\\.attn_v\\.weight$=q8_0'");
  }

  void flagsNameEachTensorExactly() {
    const auto withType = [&](const char* name, uint32_t type, size_t bytesOfBlock) {
      std::vector<GgufTensor> tensors;
      for (const auto& [tensor, row] : {std::pair("blk.1.attn_v.weight", 256),
                                        {"blk.1.ffn_up.weight", 32},
                                        {"it's", 32},
                                        {"token_embd.weight", 32}})
        tensors.push_back({tensor, type, {row, 2}, std::string(row / 16 * bytesOfBlock, 0)});
      return folder_.write(name, ggufFile({}, tensors));
    };
    const Comparison comparison = compareFiles(withType("f32", 0, 128), withType("q4_0", 2, 18));
    const QuantiseFlags flags = quantiseFlagsFor(comparison, std::array{0, 1, 2, 3}, DType::Q6_K);
    QCOMPARE(flags.text, "--tensor-type '^blk\\.1\\.attn_v\\.weight$=q6_k' --tensor-type "
                         "'^blk\\.1\\.ffn_up\\.weight$=q8_0' --token-embedding-type q8_0");
    QCOMPARE(flags.addedBytes, (2 * 210 - 16 * 18) + 2 * 2 * (34 - 18));
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::ImportanceTest)
#include "importance_test.moc"
