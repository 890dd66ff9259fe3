#include <QTest>
#include <algorithm>
#include <cmath>

#include "model/health/value_check.h"
#include "tests/support/models.h"

namespace loupe::test {

class ValuesTest : public QObject {
  Q_OBJECT

  static std::vector<Finding> scanned(const std::string& path) {
    const Examination model = examine(openModel(path));
    std::vector<Finding> findings;
    checkValues(model, model.checkpoint->allTensors(), {}, [&](const CheckedTensor& tensor) {
      std::ranges::copy(tensor.findings, std::back_inserter(findings));
    });
    return findings;
  }

private slots:
  void eachFaultIsFoundWhereItIs() {
    Weights weights{{{"a.weight", {5, 7}},
                     {"b.weight", {5, 7}},
                     {"c.weight", {5, 7}},
                     {"d.weight", {5, 7}},
                     {"e.weight", {2, 2}},
                     {"f.weight", {1}}}};
    weights.values = {{"a.weight", {{3 * 7 + 2, NAN}}},
                      {"b.weight", {{6, INFINITY}}},
                      {"c.weight", {{7, -65520}}},
                      {"f.weight", {{0, 65519}}}};
    weights.fill("d.weight", 14, 21, 0);
    weights.fill("e.weight", 0, 4, 0);
    const Folder folder;
    const std::vector<Finding> findings = scanned(folder.write("m", weights.safetensors()));
    QCOMPARE(codesOf(findings, true),
             "all_zero:e.weight f16_overflow:c.weight inf:b.weight nan:a.weight zero_rows:d.weight");
    for (size_t number = 0; const Index& index : std::vector<Index>{{3, 2}, {0, 6}, {1, 0}, {2, 0}})
      QVERIFY(findings[number++].index == index);
  }

  void aScaleThatIsNanSpoilsItsBlock() {
    const auto block = [](uint16_t scale) { return bytesOf(scale) + std::string(32, 1); };
    const Folder folder;
    const auto findings =
        scanned(folder.write("m", ggufFile({}, {{"w", 8, {32, 2}, block(0x3C00) + block(0x7E00)}})));
    QCOMPARE(codesOf(findings), "nan:w");
    QCOMPARE(findings[0].message,
             "NaN in 32 of 64 values, one at [1, 0], where the block's scale is not finite");
  }

  void aZeroRowNamesItsTokenUnlessItIsPadding() {
    Weights weights = llamaWeights();
    for (const int64_t row : {0, 2, 9}) weights.fill("model.embed_tokens.weight", row * 16, row * 16 + 16, 0);
    const Folder folder;
    folder.write("llama/tokenizer.json", R"({"model": {"vocab": {"a": 0, "b": 1, "<tool>": 2, "c": 3}}})");
    const auto findings = scanned(writeLlama(folder, weights));
    QCOMPARE(codesOf(findings), "zero_rows:model.embed_tokens.weight");
    QCOMPARE(findings[0].message, R"(zero throughout in 1 of 10 rows, padding aside: 2 "<tool>")");
  }

  void whatIsUsualIsOnlyANote() {
    Weights weights{{{"fc.bias", {4}}, {"fc.lora_B.weight", {2, 2}}, {"causal", {2, 2}}}};
    for (const auto& [name, shape] : weights.shapes) weights.fill(name, 0, 4, 0);
    weights.values["causal"][1] = -INFINITY;
    const Folder folder;
    QCOMPARE(codesOf(scanned(folder.write("m", weights.safetensors())), true),
             "usual_inf:causal usual_zeros:fc.bias usual_zeros:fc.lora_B.weight");
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::ValuesTest)
#include "values_test.moc"
