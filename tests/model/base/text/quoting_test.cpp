#include "model/base/text/quoting.h"

#include <QTest>

namespace loupe::test {

class QuotingTest : public QObject {
  Q_OBJECT

private slots:
  void bashGetsTextAsText() {
    QCOMPARE(commandForBash({"a=1", "it's $x", "", "\x1B[0m'\n"}),
             "a=1 'it'\\''s $x' '' $'\\033[0m\\047\\n'");
  }

  void powerShellGetsTextAsText() {
    QCOMPARE(
        commandForPowerShell({"--set", "C:/a.gguf", "it's $x", "a,b", "@a", "-a.b", "--", "模型", "a\\b"}),
        "--set C:/a.gguf 'it''s $x' 'a,b' '@a' '-a.b' '--' '模型' 'a\\b'");
  }

  void whatPowerShellWouldLoseIsEncoded() {
    for (const auto& [word, encoded] : {std::pair("", "%:"),
                                        {"k={\"a\": 1%}", "%:k={%22a%22: 1%25}"},
                                        {"a b\\", "%:a b%5C"},
                                        {"’; rm x", "%:%E2%80%99; rm x"},
                                        {"\x1B\n\xFF", "%:%1B%0A%FF"},
                                        {"--%", "%:--%25"},
                                        {"%:%41", "%:%25:%2541"}}) {
      QCOMPARE(commandForPowerShell({word}), std::string("'") + encoded + "'");
      QCOMPARE(wordFromPowerShell(encoded), word);
    }
    QCOMPARE(wordFromPowerShell("100%41"), "100%41");
  }

  /// By Microsoft's "Parsing C command-line arguments".
  void aWindowsProgramGetsTextAsText() {
    QCOMPARE(commandLineForWindows({"a b", "", "a\\b", "a\\\"b", "a\\"}),
             "\"a b\" \"\" \"a\\b\" \"a\\\\\\\"b\" \"a\\\\\"");
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::QuotingTest)
#include "quoting_test.moc"
