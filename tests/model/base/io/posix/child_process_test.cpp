#include <sys/wait.h>
#include <unistd.h>
#include <QTest>
#include <csignal>

#include "model/base/io/child_process.h"
#include "tests/support/files.h"

namespace loupe::test {

class ChildProcessTest : public QObject {
  Q_OBJECT

  Folder folder_;

  ChildCommand shell(const std::string& script) const { return {{"/bin/sh", "-c", script}, folder_.path()}; }

  /// One that has ended may wait a while to be reaped.
  static bool isAlive(const std::string& id) {
    QFile status(QString("/proc/%1/status").arg(QString::fromStdString(id).trimmed()));
    return status.open(QFile::ReadOnly) && !status.readAll().contains("zombie");
  }

private slots:
  void linesComeAsTheyArePrinted() {
    std::vector<std::string> lines;
    ChildCommand command = shell(R"(printf 'one\r\n\ntwo'; echo first >&2; printf 'last\n\n' >&2; exit 3)");
    command.onLine = [&](std::string_view line) { lines.emplace_back(line); };
    const ChildEnd end = runChild(command, {});
    QCOMPARE(lines, (std::vector<std::string>{"one", "two"}));
    QCOMPARE(end.kind, ChildEnd::Kind::Failed);
    QCOMPARE(end.status, "exit code 3");
    QCOMPARE(end.lastError, "last");
  }

  void eachWayToEndIsToldApart() {
    QCOMPARE(runChild(shell("true"), {}).kind, ChildEnd::Kind::Succeeded);
    QCOMPARE(runChild(shell("kill -ABRT $$"), {}).kind, ChildEnd::Kind::Crashed);
    QCOMPARE(runChild(shell("kill -KILL $$"), {}).kind, ChildEnd::Kind::Killed);
    QCOMPARE(runChild({{folder_.path("absent")}, "/"}, {}).kind, ChildEnd::Kind::Failed);
  }

  void anEndlessLineIsCut() {
    const ChildEnd end = runChild(shell(R"(head -c 3000000 /dev/zero | tr '\0' x >&2)"), {});
    QCOMPARE(end.lastError, std::string(2000, 'x'));
  }

  void aStopKillsAllThatTheChildStarted() {
    std::stop_source stop;
    std::string grandchild;
    ChildCommand command = shell("sleep 600 & echo $!; wait");
    command.onLine = [&](std::string_view line) {
      grandchild = line;
      QVERIFY(isAlive(grandchild));
      stop.request_stop();
    };
    QVERIFY_THROWS_EXCEPTION(Cancelled, runChild(command, stop.get_token()));
    QTRY_VERIFY(!isAlive(grandchild));
  }

  void aKilledProgramLeavesNoChildAndNoFiles() {
    const std::string parent = folder_.path("scratch");
    std::filesystem::create_directory(parent);
    const pid_t program = ::fork();
    if (program == 0) {
      const ScratchFolder scratch(parent);
      runChild(shell(fmt::format("touch '{}/file'; echo $$ >id.part; mv id.part id; exec sleep 600",
                                 scratch.path().string())),
               {});
      ::_exit(0);
    }
    QTRY_VERIFY(std::filesystem::exists(folder_.path("id")));
    const std::string child = readFile(folder_.path("id"));
    QVERIFY(isAlive(child) && !std::filesystem::is_empty(parent));
    ::kill(program, SIGKILL);
    ::waitpid(program, nullptr, 0);
    QTRY_VERIFY(!isAlive(child) && std::filesystem::is_empty(parent));
  }

  void aScratchFolderIsPrivateAndGoes() {
    Path path;
    {
      const ScratchFolder first(folder_.path());
      const ScratchFolder second(folder_.path());
      path = first.path();
      QVERIFY(!makeFolders(path / "a/b"));
      QCOMPARE(modeOf(path.string()), 0700);
    }
    QVERIFY(!FileStamp::of(path));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::ChildProcessTest)
#include "child_process_test.moc"
