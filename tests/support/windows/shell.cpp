#include "tests/support/shell.h"

#include <QRegularExpression>

#include "model/base/text/quoting.h"

namespace loupe::test {

// Wine has no PowerShell, so this knows its rule for single quotes.
QStringList wordsOf(const QString& command) {
  QStringList words;
  for (const auto& match : QRegularExpression("'((?:[^']|'')*)'|([^ ']+)").globalMatch(command)) {
    const QString word = match.captured(1).replace("''", "'") + match.captured(2);
    words << QString::fromStdString(wordFromPowerShell(word.toStdString()));
  }
  return words.mid(1);
}

}  // namespace loupe::test
