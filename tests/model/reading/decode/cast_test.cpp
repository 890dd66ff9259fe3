#include "model/reading/decode/cast.h"
#include <QTest>
#include "model/base/tensor/half.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class CastTest : public QObject {
  Q_OBJECT

  static std::vector<double> cast(DType from, const std::string& bytes, DType to) {
    const int64_t count = std::ssize(bytes) / traitsOf(from).blockBytes;
    return allValues(*castTo(tensorInMemory(from, {count}, bytes), to));
  }

  /// Each finite value stays, and what lies between two goes to the nearer, or from the middle to the even
  /// one.
  static void checkEveryStep(uint16_t infinity, float (*widen)(uint16_t), uint16_t (*narrow)(float)) {
    for (uint16_t low = 0; low < infinity; ++low) {
      const uint16_t high = low + 1;
      const double step =
          high < infinity ? double{widen(high)} - widen(low) : double{widen(low)} - widen(low - 1);
      const auto middle = static_cast<float>(widen(low) + step / 2);
      QCOMPARE(narrow(widen(low)), low);
      QCOMPARE(narrow(-widen(low)), low | 0x8000);
      QCOMPARE(narrow(std::nextafter(middle, 0.F)), low);
      QCOMPARE(narrow(middle), low % 2 == 0 ? low : high);
      QCOMPARE(narrow(std::nextafter(middle, INFINITY)), high);
    }
    QCOMPARE(narrow(INFINITY), infinity);
    QVERIFY(std::isnan(widen(narrow(std::bit_cast<float>(0x7F800001U)))));
    QVERIFY(std::isnan(widen(narrow(std::bit_cast<float>(0xFFFFFFFFU)))));
  }

private slots:
  void halvesRoundToNearestEven() { checkEveryStep(0x7C00, halfToFloat, floatToHalf); }

  void bfloatsRoundToNearestEven() {
    checkEveryStep(
        0x7F80, [](uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }, floatToBfloat);
  }

  void aDoubleIsRoundedOnlyOnce() {
    // By way of a float, the first two would land on the tie, and go to the even side.
    const std::string doubles =
        bytesOf(1 + 0x1p-11 + 0x1p-40, 1 + 0x3p-11 - 0x1p-40, 1 + 0x1p-11, 1e300, -1e-300);
    QCOMPARE(cast(DType::F64, doubles, DType::F16),
             (std::vector<double>{1 + 0x1p-10, 1 + 0x1p-10, 1, INFINITY, 0}));
  }

  void integersMustFit() {
    QCOMPARE(cast(DType::I64, bytesOf(int64_t{-128}, int64_t{127}), DType::I8),
             (std::vector<double>{-128, 127}));
    QCOMPARE(errorOf([] { cast(DType::I32, bytesOf(128), DType::I8); }), "the value 128 does not fit I8");
    QCOMPARE(errorOf([] { cast(DType::I32, bytesOf(-1), DType::U64); }), "the value -1 does not fit U64");
    QVERIFY(errorOf([] { cast(DType::F32, bytesOf(1.5F), DType::I32); }).contains("cannot be stored"));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::CastTest)
#include "cast_test.moc"
