#include <QTest>
#include <cmath>

#include "model/base/text/text.h"

namespace loupe::test {

class NumbersTest : public QObject {
  Q_OBJECT

private slots:
  void realsAreReadAsTheStandardSays() {
    for (const auto& [text, number] :
         {std::pair("0.1", 0.1), {"-1E-5", -1e-5}, {"0e9", 0.0}, {"5e-324", 5e-324}, {"-inf", -HUGE_VAL}})
      QVERIFY2(parseNumber<double>(text) == number, text);
    for (const char* text : {"", "+1", " 1", "1 ", "0x10", "1e999", "1e-999"})
      QVERIFY2(!parseNumber<double>(text), text);
    QVERIFY(!parseNumber<float>("1e39") && parseNumber<float>("1e38") == 1e38F);
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::NumbersTest)
#include "numbers_test.moc"
