#include "model/base/text/text.h"

#include <QTest>
#include <algorithm>

#include "model/base/tensor/finding.h"
#include "model/base/tensor/region.h"
#include "tests/support/files.h"

namespace loupe::test {

class TextTest : public QObject {
  Q_OBJECT

private slots:
  void findingsGroupByTheirCauseAndNotTheirWords() {
    const std::vector<Finding> findings{{codes::kTruncated.because(true), "one way", "a"},
                                        {codes::kTruncated.because(false), "one way", "b"},
                                        {codes::kTruncated.because(true), "another way", "c"}};
    const std::vector<FindingGroup> groups = groupFindings(findings);
    QCOMPARE(groups.size(), 2U);
    QCOMPARE(groups.front().tensorsText(), "a and 1 more");
  }

  void numbersSortByValue() {
    std::vector<std::string> names{"blk.10.a", "blk_x", "blk.2.b", "blk.2.a", "blk.02.a", "blk"};
    std::ranges::sort(names, naturalLess);
    QCOMPARE(joined(names, " "), "blk blk.2.a blk.2.b blk.02.a blk.10.a blk_x");
  }

  void controlsAndInvalidBytesAreEscaped() {
    QCOMPARE(printable("a\x1B[2Jb\n"), R"(a\x1b[2Jb\n)");
    QCOMPARE(printable("é\xFF\xC2\x9B"), R"(é\xff\xc2\x9b)");
    QCOMPARE(printable("abcdef", 3), "abc…");
  }

  void amountsRoundToThreeDigits() {
    QCOMPARE(humanBytes(2'359'296), "2.25 MiB");
    QCOMPARE(humanBytes(999), "999 B");
    QCOMPARE(humanCount(999'600), "1.00 M");
    QCOMPARE(humanMilliseconds(0.4123), "412 µs");
    QCOMPARE(groupDigits(-123'456), "-123,456");
    QCOMPARE(rounded(-0.0, 3), "0");
  }

  void slicesFollowNumpy() {
    const Slice slice = parseSlice("1, ..., -8:, ::-2", {3, 4, 10, 5});
    QCOMPARE(slice.shape, Shape({4, 8, 3}));
    QCOMPARE(slice.region, Region({{1, 1, 1}, {0, 4, 1}, {2, 8, 1}, {4, 3, -2}}));
    QCOMPARE(parseSlice("7:99", {3}).shape, Shape({0}));
  }

  void badSlicesNameTheirFault() {
    QVERIFY(errorOf([] { parseSlice("3", {3}); }).contains("outside dimension 0"));
    QVERIFY(errorOf([] { parseSlice("0,0", {3}); }).contains("1 dimension"));
    QVERIFY(errorOf([] { parseSlice("::0", {3}); }).contains("cannot be 0"));
    QVERIFY(errorOf([] { parseSlice("x", {3}); }).contains("not a whole number"));
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::TextTest)
#include "text_test.moc"
