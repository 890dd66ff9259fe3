#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <QScopeGuard>
#include <QTest>
#include <atomic>
#include <csignal>
#include <fstream>

#include "model/answers/export/output_file.h"
#include "model/base/io/expanded_source.h"
#include "model/meaning/open/model.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/open_checkpoint.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class ResourcesTest : public QObject {
  Q_OBJECT

  static auto limited(decltype(RLIMIT_AS) resource, rlim_t most) {
    rlimit usual{};
    ::getrlimit(resource, &usual);
    const rlimit lower{most, usual.rlim_max};
    ::setrlimit(resource, &lower);
    return qScopeGuard([=] { ::setrlimit(resource, &usual); });
  }

private slots:
  void aLackOfAddressSpaceIsNoMissingShard() {
    const Folder folder;
    folder.write("m-1-of-2.safetensors", safetensorsFile({{"a"}}));
    folder.write("m-2-of-2.safetensors", safetensorsFile({{"b"}}));
    folder.writeAt("m-2-of-2.safetensors", int64_t{64} << 30, "x");
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const auto limit = limited(RLIMIT_AS, pages * ::getpagesize() + (rlim_t{8} << 30));
    if (rlimit now{}; ::getrlimit(RLIMIT_AS, &now) == 0 && now.rlim_cur == RLIM_INFINITY)
      QSKIP("qemu-user ignores a limit on the address space");
    QVERIFY_THROWS_EXCEPTION(MachineLimit, openModel(folder.path()));
  }

  void moreDumpsThanDescriptorsCanBeRead() {
    const Folder folder;
    for (int i = 0; i < 300; ++i)
      folder.write(fmt::format("{}.npy", i), npyFile({1}, {static_cast<float>(i)}));
    const auto limit = limited(RLIMIT_NOFILE, 64);
    const Checkpoint checkpoint = openCheckpoint(folder.path());
    double sum = 0;
    for (const TensorInfo& tensor : checkpoint.tensors)
      sum += allValues(*tensorNamed(checkpoint, tensor.name)).front();
    QCOMPARE(sum, 299.0 * 300 / 2);
  }

  void aFullTemporaryFolderIsNoBadData() {
    constexpr int64_t kBytes = 9 << 20;
    const auto source = makeExpandedSource(
        makeOwnedSource(""), kBytes, [](const ByteSink& sink) { sink(asBytes(std::string(kBytes, 0))); });
    std::signal(SIGXFSZ, SIG_IGN);
    const auto limit = limited(RLIMIT_FSIZE, 8 << 20);
    QVERIFY_THROWS_EXCEPTION(MachineLimit, errorIn([&] { source->viewAll(); }));
  }

  void aReplacedFileKeepsItsMode() {
    const Folder folder;
    for (const int mode : {0600, 0664, 0444}) {
      const std::string path = folder.write(std::to_string(mode) + ".csv", "old");
      setMode(path, mode);
      writeOutputFile(path, exportKindOf("csv"), {}, [](std::ostream& out) { out << "new"; });
      QCOMPARE(readFile(path), "new");
      QCOMPARE(modeOf(path), mode);
    }
  }

  void anInterruptLeavesNoDraft() {
    const Folder folder;
    const std::string path = folder.write("out.csv", "old");
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      if (::fork() == 0) {
        std::signal(signal, SIG_DFL);
        writeOutputFile(path, exportKindOf("csv"), {}, [&](std::ostream& /*out*/) {
          std::raise(signal);
          // ThreadSanitizer holds back a forked child's signal until its next atomic operation.
          std::atomic_flag().test_and_set();
        });
        ::_exit(0);
      }
      int status = 0;
      ::wait(&status);
      QVERIFY(WIFSIGNALED(status) && WTERMSIG(status) == signal);
      QVERIFY(localFiles().list(folder.path()) == std::vector<Path>{path});
      QCOMPARE(readFile(path), "old");
    }
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::ResourcesTest)
#include "resources_test.moc"
