#include <QRegularExpression>
#include <QTest>

#include "model/meaning/families/pattern_index.h"
#include "model/meaning/families/rules.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class PatternIndexTest : public QObject {
  Q_OBJECT

  static std::string randomText(Random& random, std::span<const char* const> pieces) {
    std::string text;
    for (int64_t left = random.between(1, 4); left > 0; --left)
      text += pieces[random.between(0, std::ssize(pieces) - 1)];
    return text;
  }

private slots:
  void itFindsJustWhatAnotherEngineMatches() {
    constexpr std::array kOfPatterns{"(.*)", R"((\d+))", R"(\.)",   "q",      "Q", "(q|qk|K)", "1",
                                     "12",   "[12]",     "(attn)?", "(?i:k)", "ä", "Ä",        R"(\xC3.)"};
    constexpr std::array kOfNames{".", "q", "Q", "k", "K", "1", "2", "attn", "ä", "Ä"};
    Random random;
    std::vector<std::shared_ptr<const re2::RE2>> owned;
    std::vector<const re2::RE2*> patterns;
    std::vector<QRegularExpression> references;
    for (int number = 0; number < 600; ++number) {
      const std::string text = randomText(random, kOfPatterns);
      patterns.push_back(owned.emplace_back(compiledPattern(text)).get());
      references.emplace_back(QRegularExpression::anchoredPattern(QString::fromLatin1(text.c_str())));
    }
    const PatternIndex index(patterns);
    for (int round = 0; round < 1000; ++round) {
      const std::string name = randomText(random, kOfNames);
      std::vector<int> expected;
      for (int number = 0; number < std::ssize(references); ++number)
        if (references[number].match(QString::fromLatin1(name.c_str())).hasMatch())
          expected.push_back(number);
      std::vector<int> found = index.matching(name);
      std::ranges::sort(found);
      QVERIFY2(found == expected, name.c_str());
    }
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::PatternIndexTest)
#include "pattern_index_test.moc"
