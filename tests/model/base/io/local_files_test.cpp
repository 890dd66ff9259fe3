#include <QSaveFile>
#include <QTest>
#include <future>

#include "model/base/io/mapping.h"
#include "model/base/io/new_file.h"
#include "model/base/io/system.h"
#include "model/meaning/open/model.h"
#include "tests/support/edits.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class LocalFilesTest : public QObject {
  Q_OBJECT

  static bool replace(const QString& path) {
    QSaveFile file(path);
    return file.open(QFile::WriteOnly) && file.write(QByteArray(300'000, 'n')) > 0 && file.commit();
  }

private slots:
  /// Qt does it here as another program would, with no word to our own mappings.
  void anOpenFileCanBeDeletedReplacedAndCut() {
    const std::string bytes = Random().bytes(300'000);
    using Change = std::function<bool(const QString&)>;
    for (const Change& change :
         std::vector<Change>{[](const QString& path) { return QFile::remove(path); }, replace,
                             [](const QString& path) { return QFile::resize(path, 10); }}) {
      const Folder folder;
      const SourceFilePtr file = localFiles().open(folder.write("model", bytes));
      QVERIFY(asText(file->bytes()) == bytes);
      bool isChanged = false;
      const auto changeOnce = [&] {
        isChanged = isChanged || change(folder.path("model").c_str());
        return isChanged;
      };
      QTRY_VERIFY(changeOnce());
      // It may have kept its bytes or lost them, but it never has the new file's.
      const std::string_view end = asText(file->bytes().last(1000));
      QVERIFY(end == bytes.substr(299'000) || end == std::string(1000, 0));
      QTRY_VERIFY(errorOf([&] { file->verifyUnchanged(); }).contains("open it again"));
    }
  }

  void readersThatStartTogetherAfterAPauseSeeTheFile() {
    const Folder folder;
    const std::string bytes(1 << 20, 'x');
    const SourceFilePtr file = localFiles().open(folder.write("model", bytes));
    for (int round = 0; round < 300; ++round) {
      letGoOfMappedFiles();
      // It comes while the other's view is being made.
      const auto read = [&](int delay) {
        const auto start = std::chrono::steady_clock::now();
        while (std::chrono::steady_clock::now() - start < std::chrono::microseconds(delay)) continue;
        return asText(file->viewAll().bytes) == bytes;
      };
      std::future<bool> late = std::async(std::launch::async, read, 2 * round);
      QVERIFY(read(150) && late.get());
    }
  }

  void aReaderNeverNoticesThatTheFileIsLetGo() {
    const Folder folder;
    const std::string bytes = Random().bytes(1 << 20);
    const SourceFilePtr file = localFiles().open(folder.write("model", bytes));
    std::atomic<bool> isOver = false;
    const auto read = [&] {
      bool isRight = true;
      while (!isOver) isRight = isRight && asText(file->bytes()) == bytes;
      return isRight;
    };
    std::future<bool> reader = std::async(std::launch::async, read);
    for (int round = 0; round < 100; ++round) {
      letGoOfMappedFiles();
      QTest::qSleep(1);
    }
    isOver = true;
    QVERIFY(reader.get());

    letGoOfMappedFiles();
    NewFile(folder.path("copy")).append(file->bytes());
    QVERIFY(readFile(folder.path("copy")) == bytes);
    file->verifyUnchanged();
  }

  void longNamesInAnyScriptOpenAndSave() {
    const Folder folder;
    std::string deep = "Мои модели";
    while (deep.size() < 900) deep += "/模型 and a name of some length";
    const std::string source = folder.write(deep + "/весы.safetensors", safetensorsFile({{"a"}}));
    QCOMPARE(localFiles().list(folder.path(deep)).at(0).string(), source);
    const std::string copy = saveCopy(folder.path(deep), {}, {.path = folder.path(deep + "/副本/")});
    QCOMPARE(namesOf(*openModel(copy)->stored()), "a");
    removeTree(folder.path("Мои модели"));
    QVERIFY(isEmptyFolder(folder.path()));
  }

  void aScratchFileHasHolesAndItsMappingShowsWrites() {
    const Folder folder;
    constexpr int64_t kSize = int64_t{8} << 30;
    const File file = File::scratch(folder.path("ranges"), kSize);
    const Mapping mapping(file, kSize);
    file.write(kSize - 3, asBytes("end"));
    letGoOfMappedFiles();
    QCOMPARE(asText(mapping.bytes().last(4)), std::string_view("\0end", 4));
    QVERIFY(diskBytesOf(folder.path("ranges")) < 1 << 20);
    QVERIFY(!mapping.lostPages());

    // Even while it is in use, nobody finds it again.
    QVERIFY(removeEntry(folder.path("ranges")));
    QCOMPARE(File::scratch(folder.path("ranges"), 0).stamp().size, 0);
    QCOMPARE(asText(mapping.bytes().last(3)), "end");
  }

  /// As POSIX describes fnmatch, which is what answers where there is one.
  void globsMatchAlikeEverywhere() {
    for (const char* glob :
         {"*", "blk.*", "*.1?.*", "blk.[0-9][!a-z].*w", "*[[:digit:]].w", "blk\\.12.w", "b*k*.w**", "[]b]*"})
      QVERIFY2(matchesGlob(glob, "blk.12.w"), glob);
    for (const char* glob :
         {"", "blk", "BLK.*", "*.1.*", "blk.[^1]*", "*[[:upper:]]*", "\\*", "*.w?", "[b*", "*\\"})
      QVERIFY2(!matchesGlob(glob, "blk.12.w"), glob);
    QVERIFY(matchesGlob("a[[]0]\\*[", "a[0]*["));
    QVERIFY(matchesGlob("*", "") && matchesGlob("*b", ".a/b") && matchesGlob("[a-]", "-"));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::LocalFilesTest)
#include "local_files_test.moc"
