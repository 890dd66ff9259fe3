#include <QTest>
#include <cfloat>
#include <random>

#include "model/base/tensor/wide.h"

namespace loupe::test {

class WideTest : public QObject {
  Q_OBJECT

private slots:
  /// Whole numbers of 53 bits have a product of 106, whose lower half is known from arithmetic modulo 2^64.
  void aProductLosesNothing() {
    std::mt19937_64 random(1);
    for (int round = 0; round < 10'000; ++round) {
      const uint64_t a = random() >> 11;
      const uint64_t b = random() >> 11;
      const double rounded = static_cast<double>(a) * static_cast<double>(b);
      const auto lost = static_cast<int64_t>(a * b - static_cast<uint64_t>(std::fmod(rounded, 0x1p64)));
      QCOMPARE(static_cast<int64_t>(static_cast<double>(Wide(a) * Wide(b) - rounded)), lost);
    }
  }

  void wholeNumbersAreExact() {
    for (const int64_t whole :
         {INT64_MIN, INT64_MIN + 1, int64_t{-1}, int64_t{0}, (int64_t{1} << 53) + 1, INT64_MAX})
      QCOMPARE(Wide(whole).floor<int64_t>(), whole);
    QCOMPARE(Wide(UINT64_MAX).floor<uint64_t>(), UINT64_MAX);
    QVERIFY(Wide(UINT64_MAX) - Wide(UINT64_MAX - 1) == 1 && Wide(INT64_MAX - 1) < INT64_MAX);
    QVERIFY(Wide(INT64_MAX) - INT64_MIN == UINT64_MAX);
    QCOMPARE(Wide(-2.5).floor<int64_t>(), -3);
  }

  void squaresKeepTheirSize() {
    for (const double value : {DBL_MAX, 0x1.8p700, 3.0, 0x1.4p-700, DBL_MIN, DBL_TRUE_MIN}) {
      const Wide square = Wide(value) * value;
      QVERIFY(square.isFinite() && square > 0 && -square < 0 && square + 0 == square &&
              square + square > square);
      QVERIFY(static_cast<double>(sqrt(square)) == value && static_cast<double>(square / value) == value);
    }
    QVERIFY(Wide(DBL_MAX) * DBL_MAX > DBL_MAX && Wide(DBL_MIN) * DBL_MIN < DBL_TRUE_MIN);
  }

  void smallPartsSurvive() {
    QVERIFY(Wide(1e30) + 1 - 1e30 == 1);
    QVERIFY(Wide(1 + 0x1p-40) * (1 - 0x1p-40) - 1 == -0x1p-80);
    QVERIFY(abs(Wide(1) / 3 * 3 - 1) < 1e-30 && abs(sqrt(Wide(2)) * sqrt(Wide(2)) - 2) < 1e-30);
  }

  void whatIsNotFiniteActsAsInADouble() {
    const Wide huge = Wide(DBL_MAX) * 4;
    QVERIFY(Wide(INFINITY) > huge && Wide(-INFINITY) + huge == -INFINITY && Wide(1) / 0 == INFINITY &&
            Wide(1) / INFINITY == 0);
    QVERIFY(std::isnan(static_cast<double>(Wide(INFINITY) - INFINITY)) && Wide(NAN) != NAN);
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::WideTest)
#include "wide_test.moc"
