#include <QTest>

#include "model/base/io/privacy.h"
#include "model/base/io/windows/win32.h"
#include "tests/support/edits.h"
#include "tests/support/models.h"

// They need windows.h before them.
#include <aclapi.h>
#include <sddl.h>

namespace loupe::test {

class AccessListsTest : public QObject {
  Q_OBJECT

  /// The list is in Windows' own notation, SDDL, where WD is everyone.
  static bool setList(const std::string& path, const wchar_t* list) {
    PSECURITY_DESCRIPTOR whole = nullptr;
    ::ConvertStringSecurityDescriptorToSecurityDescriptorW(list, SDDL_REVISION_1, &whole, nullptr);
    const auto freeing = qScopeGuard([&] { ::LocalFree(whole); });
    return ::SetFileSecurityW(systemPath(path).c_str(), DACL_SECURITY_INFORMATION, whole) != 0;
  }

  static bool isReadByAll(const std::string& path) {
    PSECURITY_DESCRIPTOR whole = nullptr;
    wchar_t* list = nullptr;
    ::GetNamedSecurityInfoW(systemPath(path).c_str(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, nullptr,
                            nullptr, nullptr, nullptr, &whole);
    ::ConvertSecurityDescriptorToStringSecurityDescriptorW(whole, SDDL_REVISION_1, DACL_SECURITY_INFORMATION,
                                                           &list, nullptr);
    const auto freeing = qScopeGuard([&] {
      ::LocalFree(whole);
      ::LocalFree(list);
    });
    return QString::fromWCharArray(list).contains(";WD)");
  }

private slots:
  void aCopyIsAsPrivateAsItsSource() {
    for (const bool isPublic : {true, false}) {
      const Folder folder;
      QVERIFY(setList(folder.path(), L"D:P(A;OICI;FA;;;WD)"));
      const std::string source = folder.write("chat.gguf", ChatGguf().bytes());
      QVERIFY(isReadByAll(source));
      QVERIFY(isPublic || makeFolderPrivate(source));
      QCOMPARE(isReadByAll(source), isPublic);
      const std::string copy = saveCopy(source, {}, {.path = folder.path("copy.gguf")});
      QCOMPARE(isReadByAll(copy), isPublic);
      QCOMPARE(readFile(copy), readFile(source));
    }
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::AccessListsTest)
#include "access_lists_test.moc"
