#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <QTest>
#include <csignal>

#include "tests/support/edits.h"
#include "tests/support/models.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class SignalsTest : public QObject {
  Q_OBJECT

  /// Shards over an older output.
  static SavePlan planIn(const Folder& folder) {
    const std::string source = writeLlama(folder, llamaWeights());
    const SaveOptions options{.path = folder.path("old"), .shardBytes = 25'000, .replacesOlder = true};
    saveCopy(source, {}, options);
    return planSave(edit(source, {Edit::set("general.name", "new")}), options);
  }

  /// The signal that ended a child process which raised it at a step, or 0.
  static int saveWithSignal(const SavePlan& plan, SaveStep when, int signal) {
    const pid_t child = fork();
    if (child == 0) {
      std::signal(signal, SIG_DFL);
      save(plan, {}, [=](SaveStep step, const Path& /*path*/) {
        if (step == when) std::raise(signal);
      });
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  }

private slots:
  void aSignalRemovesTheDraftOrWaitsForTheMoves() {
    const Folder folder;
    const SavePlan plan = planIn(folder);
    const auto before = contentsOf(folder.path());
    QCOMPARE(saveWithSignal(plan, SaveStep::ReadBack, SIGTERM), SIGTERM);
    QVERIFY(contentsOf(folder.path()) == before);
    QCOMPARE(saveWithSignal(plan, SaveStep::Move, SIGTERM), SIGTERM);
    QCOMPARE(valueOf(*openModel(folder.path("old")), "general.name"), "string new");
    QCOMPARE(contentsOf(folder.path()).size(), before.size());
  }

  void aKillLeavesTheOlderOutput() {
    const Folder folder;
    const SavePlan plan = planIn(folder);
    const auto before = contentsOf(folder.path());
    QCOMPARE(saveWithSignal(plan, SaveStep::ReadBack, SIGKILL), SIGKILL);
    QVERIFY(std::ranges::includes(contentsOf(folder.path()), before));
    QCOMPARE(valueOf(*openModel(folder.path("old")), "general.name"), "absent");
  }

  void aWriteThatFailsSaysWhy() {
    const Folder folder;
    const SavePlan plan = planIn(folder);
    const auto before = contentsOf(folder.path());
    surviveFileSizeLimit();
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit small{5000, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    const QString error = errorOf([&] { save(plan); });
    setrlimit(RLIMIT_FSIZE, &usual);
    QCOMPARE(error, "writing failed: file too large");
    QVERIFY(contentsOf(folder.path()) == before);
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::SignalsTest)
#include "signals_test.moc"
