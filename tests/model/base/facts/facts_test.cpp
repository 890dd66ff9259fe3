#include <QDirIterator>
#include <QRegularExpression>
#include <QTest>

#include "model/base/facts/facts.h"
#include "tests/support/files.h"

namespace loupe::test {

class FactsTest : public QObject {
  Q_OBJECT

private slots:
  void aSectionListsWordsOrMatchesPatterns() {
    const Facts section({{"a.c", "^b"}, {"d"}});
    QVERIFY(section.lists("d") && !section.lists("abc"));
    QVERIFY(section.matches("xabc") && section.matches("be") && !section.matches("eb"));
  }

  /// The compiler cannot see a misspelt heading.
  void everySectionThatTheCodeAsksForIsThere() {
    const QRegularExpression call("facts\\(\\W(\\w+)\\W,\\s+\\W([\\w .']+)\\W\\)");
    int calls = 0;
    for (QDirIterator files(LOUPE_TEST_DATA "/../../model", {"*.cpp"}, QDir::Files,
                            QDirIterator::Subdirectories);
         files.hasNext();) {
      const QString text = QString::fromStdString(readFile(files.next().toStdString()));
      for (const QRegularExpressionMatch& match : call.globalMatch(text)) {
        QVERIFY2(findFacts(match.captured(1).toStdString(), match.captured(2).toStdString()),
                 qPrintable(match.captured()));
        ++calls;
      }
    }
    QVERIFY(calls > 30);
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::FactsTest)
#include "facts_test.moc"
