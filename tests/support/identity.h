#pragma once

#include <QByteArray>

namespace loupe::test {

/// A key, and a certificate for 127.0.0.1 that it signed itself.
QByteArray newIdentity();

}  // namespace loupe::test
