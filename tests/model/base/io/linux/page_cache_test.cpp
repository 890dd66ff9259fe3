#include "model/base/io/page_cache.h"

#include <QTest>

#include "tests/support/files.h"

namespace loupe::test {

class PageCacheTest : public QObject {
  Q_OBJECT

private slots:
  void aHoleThatNobodyHasReadIsNotCached() {
    constexpr int64_t kHole = 1 << 30;
    const Folder folder;
    const std::string path = folder.write("sparse", std::string(5000, 1));
    folder.writeAt("sparse", kHole, "end");
    const auto cachedBytesIn = [&](ByteRange range) { return cachedBytesOf(File::open(path), {&range, 1}); };
    QCOMPARE(cachedBytesIn({100, 4500}), 4500);
    QCOMPARE(cachedBytesIn({kHole / 4, kHole / 2}), 0);
    QCOMPARE(cachedBytesIn({kHole / 2, kHole / 2 + 3}), 3);
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::PageCacheTest)
#include "page_cache_test.moc"
