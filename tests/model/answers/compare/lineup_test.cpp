#include <QTest>

#include "model/answers/compare/report/lineup.h"
#include "model/answers/compare/report/quantise_flags.h"
#include "model/base/text/sizes.h"
#include "tests/support/conversions.h"

namespace loupe::test {

class LineupTest : public QObject {
  Q_OBJECT

  static LineupEntry copy(int64_t bytes, double error, std::optional<double> kl = std::nullopt) {
    return {.bytes = bytes, .isSound = true, .error = error, .meanKl = kl};
  }

  static Comparison comparisonInQ4() {
    Conversion conversion = Conversion::ofLlama();
    conversion.isQuantised = true;
    conversion.blockType = DType::Q4_0;
    return conversion.compare();
  }

private slots:
  void sizesAreReadAsPeopleWriteThem() {
    QCOMPARE(parseLargeBytes("100 MB"), 100'000'000);
    QCOMPARE(parseLargeBytes(" 1.5gib "), 3 << 29);
    QCOMPARE(parseLargeBytes("2"), 2 << 20);
    for (const char* text : {"", "MB", "-1 MB", "1,5 GB", "1.2.3", "5 bits", "99999999999 TB"})
      QVERIFY2(!parseLargeBytes(text), text);
  }

  void theBestFitsTheLimitAndIsSound() {
    const Lineup lineup(
        {copy(100, 0.1), copy(120, 0.05), copy(130, 0.08), {.bytes = 110, .error = 0.01}, copy(200, 0.01)});
    QCOMPARE(lineup.bestWithin(99), std::nullopt);
    QCOMPARE(lineup.bestWithin(119), 0);
    QCOMPARE(lineup.bestWithin(120), 1);
    QCOMPARE(lineup.bestWithin(199), 1);
    QCOMPARE(lineup.betterThan(2), 1);
    for (const size_t unbeaten : {0, 1, 4}) QCOMPARE(lineup.betterThan(unbeaten), std::nullopt);
  }

  void equalsDoNotBeatEachOther() {
    QCOMPARE(Lineup({copy(100, 0.1), copy(100, 0.1)}).betterThan(1), std::nullopt);
  }

  void answersRankOnceAllHaveThem() {
    QCOMPARE(Lineup({copy(100, 0.1, 0.2), copy(100, 0.05)}).bestWithin(100), 1);
    QCOMPARE(Lineup({copy(100, 0.1, 0.2), copy(100, 0.05, 0.3)}).bestWithin(100), 0);
  }

  void copiesAreToldFromStepsAndFromOtherFiles() {
    const std::vector<Totals> folder{
        {1, 1'000'000, 200}, {1, 5000, 10}, {1, 1'000'032, 100}, {1, 1'000'032, 50}};
    QCOMPARE(likelyCopiesAmong(folder), (std::vector<size_t>{0, 2, 3}));
    QVERIFY(likelyCopiesAmong(std::vector<Totals>(4, {1, 1000, 200})).empty());
  }

  void aBudgetIsNeverPassedAndNearlySpent() {
    const Comparison comparison = comparisonInQ4();
    // Each of 32 values gains 4 bytes from Q4_0 to Q5_0, and the largest tensors have 64 such blocks.
    constexpr int64_t kLargestStep = 64 * 4;
    QVERIFY(quantiseFlagsWithin(comparison, 10).text.empty());
    for (const int64_t budget : {300, 1000, 5000}) {
      const int64_t spent = quantiseFlagsWithin(comparison, budget).addedBytes;
      QVERIFY(spent <= budget && spent > budget - 3 * kLargestStep);
    }
    const int64_t blocks = 6 + 3 * (32 + 16 + 16 + 32 + 64 + 64 + 64);
    QCOMPARE(quantiseFlagsWithin(comparison, 1 << 30).addedBytes, blocks * (34 - 18));
  }

  void smallSensitiveWeightsComeBeforeLargeOnes() {
    const QString flags = QString::fromStdString(quantiseFlagsWithin(comparisonInQ4(), 300).text);
    QCOMPARE(flags.count("attn_v"), 3);
    QVERIFY(!flags.contains("ffn_"));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::LineupTest)
#include "lineup_test.moc"
