#include <QTest>

#include "model/base/io/system.h"
#include "model/base/io/user_folders.h"
#include "model/base/io/windows/win32.h"
#include "tests/support/files.h"

namespace loupe::test {

class WindowsPathsTest : public QObject {
  Q_OBJECT

private slots:
  void drivesAndSharesAreRoots() {
    for (const auto& [text, root, parent] :
         {std::tuple("C:\\a\\b.gguf", "C:/", "C:/a"),
          {"c:/a", "c:/", "c:/"},
          {"C:a", "C:", "C:"},
          {"\\\\server\\share\\a", "//server/share/", "//server/share/"},
          {"\\\\?\\D:\\a\\b", "D:/", "D:/a"},
          {"\\\\?\\UNC\\server\\share\\a\\b", "//server/share/", "//server/share/a"},
          {"https://host/a/b", "", "https://host/a"}}) {
      QCOMPARE(Path(text).root(), root);
      QCOMPARE(Path(text).parent().string(), parent);
    }
    QCOMPARE((Path("C:/a") / "D:\\b").string(), "D:/b");
    QCOMPARE(Path("//server/share/../a").tidied().string(), "//server/share/a");
    QVERIFY(Path("D:/a").relativeTo("C:/").empty());
  }

  void theSystemGetsThemWithThePrefixOfLongPaths() {
    QVERIFY(systemPath("C:/a/../模型.gguf") == L"\\\\?\\C:\\模型.gguf");
    QVERIFY(systemPath("//server/share/a") == L"\\\\?\\UNC\\server\\share\\a");
  }

  void aNameFromAFileReachesNoDeviceStreamOrDrive() {
    for (const char* name : {"a", "a\\b.bin", "./a", "null.bin", "com10", "console.bin", "\xFF"})
      QVERIFY2(staysInFolder(name), name);
    for (const char* name :
         {"NUL", "nul.safetensors", "a/Con", "COM1 .bin", "lpt²", "CONIN$", "a:stream", "D:a", "D:\\a", "\\a",
          "\\\\server\\share\\a", "\\\\.\\pipe\\a", "..\\a", ".. /a", "a.", "..."})
      QVERIFY2(!staysInFolder(name), name);
  }

  void aFileIsTheSameInAnyLetterCase() {
    const Folder folder;
    const File file = File::open(folder.write("Модель/Model.gguf", "x"));
    QVERIFY(FileStamp::of(folder.path("МОДЕЛЬ\\MODEL.GGUF")) == file.stamp());
    QVERIFY(FileStamp::of(folder.write("Модель/other.gguf", "x")) != file.stamp());
  }

  void theStoresAreWhereTheirOwnersPutThem() {
    for (const char* variable :
         {"HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "XDG_CACHE_HOME", "OLLAMA_MODELS"})
      qunsetenv(variable);
    ::SetEnvironmentVariableW(L"USERPROFILE", L"C:\\Users\\Иван");
    QCOMPARE(huggingFaceCache().value_or("").string(), "C:/Users/Иван/.cache/huggingface/hub");
    QVERIFY(ollamaStores() == std::vector<Path>{"C:/Users/Иван/.ollama/models"});
    ::SetEnvironmentVariableW(L"HF_HOME", L"%USERPROFILE%\\hf");
    QCOMPARE(huggingFaceCache().value_or("").string(), "C:/Users/Иван/hf/hub");
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::WindowsPathsTest)
#include "windows_paths_test.moc"
