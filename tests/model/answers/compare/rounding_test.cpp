#include <QTest>
#include <algorithm>
#include <cmath>

#include "model/answers/compare/judge/losses.h"
#include "tests/support/conversions.h"

namespace loupe::test {

/// Faults in quantised weights that hardly move the error of their tensor.
class RoundingTest : public QObject {
  Q_OBJECT

  static constexpr int64_t kRows = 64;
  static constexpr int64_t kColumns = 512;

  Random random_;
  Conversion model_;

  static std::string nameOf(int layer, std::string_view module) {
    return fmt::format("layers.{}.{}.weight", layer, module);
  }

  std::span<float> row(int64_t number) {
    return std::span(model_.converted[nameOf(1, "up")].values).subspan(number * kColumns, kColumns);
  }

  void addNoise(const std::string& name, float share) {
    for (float& value : model_.converted[name].values) value += share * random_.normal(1)[0];
  }

  Faults faultOfUp(Fault::Kind kind) const { return {{kind, nameOf(1, "up")}}; }

  static void addBlockTypes() {
    QTest::addColumn<int>("type");
    QTest::newRow("Q8_0") << static_cast<int>(DType::Q8_0);
    QTest::newRow("Q4_0") << static_cast<int>(DType::Q4_0);
  }

  void takeBlockType() {
    QFETCH(const int, type);
    model_.blockType = static_cast<DType>(type);
  }

private slots:
  void init() {
    model_ = {.isQuantised = true};
    for (int layer = 0; layer < 4; ++layer)
      for (const char* module : {"up", "down"})
        model_.source[nameOf(layer, module)] = Array::random(random_, {kRows, kColumns});
    model_.converted = model_.source;
  }

  void aSoundRoundingReversesNothing_data() { addBlockTypes(); }

  void aSoundRoundingReversesNothing() {
    takeBlockType();
    // Outliers, a row of zeros, and a row so small that its scales are lost.
    for (int64_t column = 0; column < kColumns; column += 37) row(3)[column] *= 300;
    std::ranges::fill(row(4), 0);
    for (float& value : row(5)) value *= 1e-8F;
    model_.source = model_.converted;
    forEachVectorTarget([&](const char* target) {
      const Comparison comparison = model_.compare();
      QVERIFY2(verdictOf(comparison).kind == Verdict::Kind::Faithful, target);
      for (const Pair& pair : comparison.pairs) {
        QCOMPARE(pair.survey()->groups, kRows * kColumns / kOrderGroup);
        QCOMPARE(pair.survey()->reversedGroups, 0);
      }
    });
  }

  void damageIsPlaced_data() { addBlockTypes(); }

  void damageIsPlaced() {
    takeBlockType();
    const auto titleAfter = [&](const std::function<void()>& spoil) {
      model_.converted = model_.source;
      spoil();
      return model_.verdict().title();
    };
    QCOMPARE(titleAfter([&] { std::ranges::fill(row(7), 0); }),
             "Faulty: row 7 in layers.1.up.weight is zero");
    QCOMPARE(titleAfter([&] { std::ranges::fill(row(7).subspan(64, 32), 0); }),
             "Faulty: a part of row 7 in layers.1.up.weight is zero");
    QCOMPARE(titleAfter([&] { std::ranges::copy(row(9), row(7).begin()); }),
             "Faulty: row 7 in layers.1.up.weight is damaged");
    QCOMPARE(titleAfter([&] { std::fill_n(row(20).begin(), 12 * kColumns, 0); }),
             "Faulty: 12 rows in layers.1.up.weight are zero, from row 20 on");
  }

  void theRowOfATokenIsNamed() {
    Conversion llama = Conversion::ofLlama();
    llama.isQuantised = true;
    std::fill_n(llama.converted["token_embd.weight"].values.begin() + 4 * 32L, 32, 0);
    const Verdict verdict = llama.verdict();
    QCOMPARE(verdict.title(), "Faulty: the row of <end> in model.embed_tokens.weight is zero");
    QVERIFY(verdict.findings.size() == 1 && verdict.findings.front().code == codes::kValuesChanged);
  }

  void aFactorWithinTheErrorIsFound_data() { addBlockTypes(); }

  void aFactorWithinTheErrorIsFound() {
    takeBlockType();
    for (float& value : row(7)) value *= 1.1F;
    const Faults ofRow = model_.verdict().faults;
    QVERIFY(ofRow == faultOfUp(Fault::Kind::ScaledRow) || ofRow == faultOfUp(Fault::Kind::PartlyDamaged));

    model_.converted[nameOf(1, "up")] =
        model_.source[nameOf(1, "up")].mapped([](float value) { return 1.1F * value; });
    const Comparison comparison = model_.compare();
    QCOMPARE(verdictOf(comparison).faults, Faults{mistakeIn(nameOf(1, "up"), Mistake::Kind::Factor)});
    const auto scaled = std::ranges::find_if(comparison.pairs, &Pair::mistake);
    QVERIFY(std::abs(scaled->mistake()->amount - 1.1) < 0.01);
    QVERIFY(verdictOf(comparison).findings.front().code == codes::kWrongTransform);
  }

  void aFactorOfANormIsNoOffset() {
    model_.source["norm.weight"] = {{kColumns}, random_.normal(kColumns, 200)};
    model_.converted["norm.weight"] =
        model_.source["norm.weight"].mapped([](float value) { return 1.1F * value; });
    QCOMPARE(model_.verdict().faults, Faults{mistakeIn("norm.weight", Mistake::Kind::Factor)});
  }

  void aChangeBelowTheErrorShowsInTheOrder() {
    addNoise(nameOf(1, "up"), 0.005F);
    QCOMPARE(model_.verdict().faults, faultOfUp(Fault::Kind::OutOfOrder));
    model_.blockType = DType::Q4_0;
    addNoise(nameOf(1, "up"), 0.02F);
    QCOMPARE(model_.verdict().faults, faultOfUp(Fault::Kind::OutOfOrder));
  }

  void aNearRelativeIsNoDamage() {
    model_.blockType = DType::Q4_0;
    for (int layer = 0; layer < 4; ++layer) addNoise(nameOf(layer, "up"), 0.03F);
    QVERIFY(model_.verdict().kind == Verdict::Kind::Different);
    // If no tensor keeps its order, another method of quantising would look just the same.
    for (int layer = 0; layer < 4; ++layer) addNoise(nameOf(layer, "down"), 0.03F);
    const Verdict verdict = model_.verdict();
    QVERIFY(verdict.kind == Verdict::Kind::NotJudged);
    QVERIFY(verdict.details().find("would go unseen") != std::string::npos);
  }

  void quantisingTwiceIsNotCalledFaulty() {
    for (auto& [name, array] : model_.converted)
      array = array.mapped([](float value) { return std::round(4 * value) / 4; });
    QVERIFY(model_.verdict().kind == Verdict::Kind::NotJudged);
  }

  /// An importance matrix makes the quantiser give up an outlier for the other weights of its block.
  void aClippedOutlierIsSoundWhereAMatrixIsRecorded() {
    model_.blockType = DType::Q4_0;
    model_.source[nameOf(1, "up")].values[0] = 12;
    row(0)[0] = 4;
    QCOMPARE(model_.verdict().faults, faultOfUp(Fault::Kind::PartlyDamaged));
    QCOMPARE(importanceText(model_.compare()), "no imatrix was recorded");
    model_.keys["matrix"] = textKey("quantize.imatrix.file", "imatrix.gguf");
    QVERIFY(model_.verdict().kind == Verdict::Kind::Faithful);
    QCOMPARE(importanceText(model_.compare()), "");
    row(0)[0] = -4;
    QCOMPARE(model_.verdict().faults, faultOfUp(Fault::Kind::PartlyDamaged));
  }

  /// bitsandbytes gives a row one scale, so an outlier leaves few codes for the rest.
  void aRowOfInt8WithAnOutlierIsSound() {
    const Folder folder;
    Array weight = Array::random(random_, {1024, kColumns});
    weight.values[0] = 60;
    std::string codes;
    std::vector<float> scales(1024);
    for (size_t number = 0; number < scales.size(); ++number) {
      const std::span<const float> values = std::span(weight.values).subspan(number * kColumns, kColumns);
      scales[number] = std::max(std::ranges::max(values), -std::ranges::min(values));
      for (const float value : values) codes += static_cast<char>(std::lround(127 * value / scales[number]));
    }
    const auto verdictWith = [&](const char* packedConfig) {
      folder.write("a/model.safetensors",
                   safetensorsFile({{"up.weight", "F32", weight.shape, bytesOf(weight.values)}}));
      folder.write("a/config.json", R"({"model_type": "llama"})");
      folder.write("b/model.safetensors", safetensorsFile({{"up.weight", "I8", weight.shape, codes},
                                                           {"up.SCB", "F32", {1024}, bytesOf(scales)}}));
      folder.write("b/config.json", packedConfig);
      return verdictOf(compareFiles(folder.path("a"), folder.path("b"), {.unpacks = true}));
    };
    const char* announced =
        R"({"model_type": "llama", "quantization_config": {"quant_method": "bitsandbytes"}})";
    QCOMPARE(verdictWith(announced).name(), "faithful");
    QVERIFY(verdictWith(R"({"model_type": "llama"})").ground == Verdict::Ground::Settings);
    std::fill_n(codes.begin() + kColumns, kColumns, 0);
    QCOMPARE(verdictWith(announced).faults, (Faults{{Fault::Kind::PartlyDamaged, "up.weight"}}));
  }

  void theOverallErrorIsThatOfAllValuesTogether() {
    model_ = {{{"a", {{2}, {3, 0}}}, {"b", {{1}, {4}}}}, {{"a", {{2}, {3, 1}}}, {"b", {{1}, {4}}}}};
    QCOMPARE(overallErrorOf(model_.compare()).value_or(0), 0.2);
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::RoundingTest)
#include "rounding_test.moc"
