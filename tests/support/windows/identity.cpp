#include "tests/support/identity.h"

namespace loupe::test {

QByteArray newIdentity() {
  qFatal("a certificate needs OpenSSL, so a test that wants one must be skipped on Windows");
}

}  // namespace loupe::test
