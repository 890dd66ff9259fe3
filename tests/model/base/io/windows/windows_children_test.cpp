#include <QProcess>
#include <QTest>

#include "model/base/io/child_process.h"
#include "model/base/tensor/error.h"
#include "tests/support/files.h"

namespace loupe::test {

class WindowsChildrenTest : public QObject {
  Q_OBJECT

  Folder folder_;
  std::vector<std::string> lines_;

  ChildEnd run(std::string_view orders, std::vector<std::string> words = {}) {
    lines_.clear();
    words.insert(words.begin(), folder_.writePuppet("кукла 1/puppet", orders));
    return runChild({words, folder_.path(), [&](std::string_view line) { lines_.emplace_back(line); }}, {});
  }

  /// Nobody can write to the file of a program while it runs.
  static bool isRunning(const std::string& program) {
    return !Descriptor(program, Descriptor::Use::Update).isOpen();
  }

private slots:
  void linesComeAsTheyArePrinted() {
    const ChildEnd end = run("say один\r\nsay\nsay two\ncomplain first\ncomplain last\nexit 3");
    QCOMPARE(lines_, (std::vector<std::string>{"один", "two"}));
    QCOMPARE(end.kind, ChildEnd::Kind::Failed);
    QCOMPARE(end.status, "exit code 3");
    QCOMPARE(end.lastError, "last");
  }

  void argumentsArriveUnchanged() {
    const std::vector<std::string> words{"模型 a", "", "a\\\"b\\", "*", "%PATH% & b"};
    run("echo", words);
    QCOMPARE(lines_.size(), words.size() + 1);
    for (size_t number = 0; number < words.size(); ++number)
      QCOMPARE(lines_[number + 1], '<' + words[number] + '>');
  }

  void eachWayToEndIsToldApart() {
    QCOMPARE(run("exit 0").kind, ChildEnd::Kind::Succeeded);
    QCOMPARE(run("exit -1").status, "exit code -1");
    QCOMPARE(run("crash").kind, ChildEnd::Kind::Crashed);
    QCOMPARE(runChild({{folder_.path("absent.exe")}, "/"}, {}).status, "it could not be started");
  }

  void outputIsBinaryUtf8() {
    QProcess program;
    program.start(folder_.writePuppet("binary/puppet", "say é\x1A\r").c_str(), QStringList());
    QVERIFY(program.waitForFinished());
    QCOMPARE(program.readAllStandardOutput(), "é\x1A\r\n");
  }

  void aStopKillsTheChild() {
    std::stop_source stop;
    const std::string child = folder_.writePuppet("stopped/puppet", "say ready\nsleep");
    const ChildCommand command{
        {child}, folder_.path(), [&](std::string_view /*line*/) { stop.request_stop(); }};
    QVERIFY_THROWS_EXCEPTION(Cancelled, runChild(command, stop.get_token()));
    QTRY_VERIFY(!isRunning(child));
  }

  void aKilledProgramLeavesNoChildAndNoFiles() {
    const std::string child = folder_.writePuppet("child/puppet", "say ready\nsleep");
    const std::string parent = folder_.path("scratch");
    QVERIFY(!makeFolder(parent));
    QProcess program;
    program.setWorkingDirectory(parent.c_str());
    program.start(folder_.writePuppet("parent/puppet", "start " + child).c_str(), QStringList());
    QVERIFY(program.waitForReadyRead());
    QVERIFY(isRunning(child) && !isEmptyFolder(parent));
    program.kill();
    QTRY_VERIFY(!isRunning(child));
    QTRY_VERIFY(isEmptyFolder(parent));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::WindowsChildrenTest)
#include "windows_children_test.moc"
