#include <sys/resource.h>
#include <QTest>

#include "tests/support/command_runner.h"
#include "tests/support/fake_hub.h"
#include "tests/support/remote_model.h"

namespace loupe::test {

class FileLimitTest : public QObject, CommandRunner {
  Q_OBJECT

private slots:
  void aLimitOnTheSizeOfFilesGivesAMessage() {
    const FakeHub hub;
    hub.files.write("model.safetensors", countingFile());
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit small{500'000, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    const int ofDownload = run({"info", FakeHub::kAddress});
    const QString message = printed().c_str();
    const int ofExport = run({"dump", hub.files.path(), "w", "--npy", hub.home.path("w.npy")});
    setrlimit(RLIMIT_FSIZE, &usual);
    QVERIFY(ofDownload == 2 && ofExport == 2);
    QVERIFY2(message.contains("file too large"), qPrintable(message));
    QVERIFY_HAS(printed().c_str(), "file too large");
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::FileLimitTest)
#include "file_limit_test.moc"
