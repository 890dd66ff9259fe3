#include "tests/support/shell.h"

#include <QFile>
#include <cstdio>

namespace loupe::test {

// This avoids QProcess, after which ThreadSanitizer takes the parent for a forked child.
QStringList wordsOf(const QString& command) {
  FILE* shell = ::popen(qUtf8Printable("set -- " + command + "; shift; printf '%s\\0' \"$@\""), "r");
  if (!shell) return {};
  QFile output;
  const QByteArray words = output.open(shell, QIODevice::ReadOnly) ? output.readAll() : QByteArray();
  output.close();
  ::pclose(shell);
  return QString::fromUtf8(words).split(QChar::Null, Qt::SkipEmptyParts);
}

}  // namespace loupe::test
