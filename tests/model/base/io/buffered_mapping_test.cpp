#include <QTest>

#include "model/base/io/byte_reader.h"
#include "model/base/io/repository.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class BufferedMappingTest : public QObject {
  Q_OBJECT

private slots:
  /// A mapping shows a later write, and a copy does not.
  void whatWasFetchedIsACopyUntilItIsReleased() {
    const Folder folder;
    const std::string bytes = Random().bytes(3'000'001);
    const auto opened = localFiles(Io::ReadCalls).open(folder.write("file", bytes));
    SourceFile& file = *opened;
    ByteReader reader(file.header(), file.bytes(), "the file");
    for (uint64_t step = 1; !reader.rest().empty(); step = step * 5 % 70'001)
      reader.take(std::min<uint64_t>(step, reader.rest().size()));
    QVERIFY(errorOf([&] { reader.take(1); }).contains("ends inside the file"));

    const std::string zeros(bytes.size(), 0);
    folder.writeAt("file", 0, zeros);
    QVERIFY(asText(file.bytes()) == bytes);
    file.releaseHeader();
    QVERIFY(asText(file.bytes()) == zeros);
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::BufferedMappingTest)
#include "buffered_mapping_test.moc"
