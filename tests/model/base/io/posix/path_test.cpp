#include <fmt/format.h>
#include <QTest>
#include <filesystem>

#include "model/base/io/path.h"

namespace loupe::test {

class PathTest : public QObject {
  Q_OBJECT

  /// Each with up to that many names, with and without a root and a last slash.
  static std::vector<std::string> allPaths(int mostNames) {
    std::vector<std::string> paths{"", "/"};
    std::vector<std::string> folders = paths;
    for (int count = 0; count < mostNames; ++count) {
      for (const std::string& folder : std::exchange(folders, {})) {
        for (const char* name : {"a", "a-b.tar.gz", ".hidden", ".", ".."}) {
          folders.push_back(folder + name + '/');
          paths.insert(paths.end(), {folder + name, folders.back()});
        }
      }
    }
    paths.insert(paths.end(), {"a//b", "hf://org/name/model.gguf", "a.", "\xFF.\xFE"});
    return paths;
  }

private slots:
  void eachPartIsTheStandardLibrarys() {
    for (const std::string& text : allPaths(4)) {
      const Path path(text);
      const std::filesystem::path reference(text);
      const auto describe = [&](const auto&... parts) { return (text + ... + (" | " + parts.string())); };
      QCOMPARE(describe(path.parent(), path.filename(), path.stem(), path.extension(), path.tidied()),
               describe(reference.parent_path(), reference.filename(), reference.stem(),
                        reference.extension(), reference.lexically_normal()));
      QCOMPARE(std::ssize(path.parts()), std::ranges::distance(reference));
    }
  }

  void twoJoinAndCompareAsThere() {
    const std::vector<std::string> texts = allPaths(2);
    for (const std::string& a : texts) {
      for (const std::string& b : texts) {
        const std::filesystem::path reference(a);
        const std::string both = fmt::format("{} and {}: ", a, b);
        QCOMPARE(both + (Path(a) / b).string(), both + (reference / b).string());
        QCOMPARE(both + Path(a).relativeTo(b).string(), both + reference.lexically_relative(b).string());
        QVERIFY2((Path(a) <=> Path(b)) == (reference <=> std::filesystem::path(b)), both.c_str());
      }
    }
  }

  void aNameFromAFileStaysInItsFolder() {
    for (const char* name : {"a", "a/b.bin", "./a", "a..b", "c:d", "nul", "a\\..\\b"})
      QVERIFY2(staysInFolder(name), name);
    for (const char* name : {"", "/a", "..", "a/../../b"}) QVERIFY2(!staysInFolder(name), name);
    QVERIFY(!staysInFolder(std::string_view("a\0b", 3)));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::PathTest)
#include "path_test.moc"
