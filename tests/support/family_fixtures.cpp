#include "tests/support/family_fixtures.h"

#include <QDataStream>
#include <QMap>

namespace loupe::test {

std::set<QString> unpackFamilyFixtures(const Folder& folder) {
  const QByteArray packed = QByteArray::fromStdString(readFile(fixturePath("families/conversions.z")));
  QDataStream stream(qUncompress(packed));
  QMap<QByteArray, QByteArray> files;
  stream >> files;
  std::set<QString> fixtures;
  for (const auto& [path, bytes] : files.toStdMap()) {
    folder.write(path.toStdString(), bytes.toStdString());
    fixtures.insert(QString(path).section('/', 0, 1));
  }
  return fixtures;
}

}  // namespace loupe::test
