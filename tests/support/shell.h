#pragma once

#include <QStringList>

namespace loupe::test {

/// The words that one of our programs gets when this system's shell runs a command, without the first.
QStringList wordsOf(const QString& command);

}  // namespace loupe::test
