#include "app/gui/launch.h"

#include <QDir>
#include <QFileOpenEvent>
#include <QSignalSpy>
#include <QTest>
#include <QTreeView>
#include <future>

#include "app/gui/hand_over.h"
#include "app/gui/request.h"
#include "model/base/io/child_process.h"
#include "tests/support/files.h"
#include "tests/support/shell.h"
#include "tests/support/window_driver.h"

namespace loupe::test {
namespace {

constexpr int kTimeoutMilliseconds = 60'000;

/// The window's program, started in a folder. It is killed when this goes.
class Launched {
public:
  Launched(const Folder& folder, std::vector<std::string> words) {
    words.insert(words.begin(), LOUPE_WINDOW_PROGRAM);
    end_ = std::async(std::launch::async, runChild, ChildCommand{words, folder.path()}, stop_.get_token());
  }
  ~Launched() { stop_.request_stop(); }

  bool hasSucceeded() const {
    return end_.wait_for(std::chrono::seconds(0)) == std::future_status::ready &&
           end_.get().kind == ChildEnd::Kind::Succeeded;
  }

private:
  std::stop_source stop_;
  std::shared_future<ChildEnd> end_;
};

}  // namespace

class LaunchTest : public QObject {
  Q_OBJECT

private:
  Folder folder_;
  std::string model_ =
      folder_.write("my 模型 #1 'a'.safetensors",
                    safetensorsFile({{"-it's $x\\n", "U8", {2, 3, 2}, std::string(12, '\1')}}));

private slots:
  void initTestCase() {
    qputenv(kIsWindows ? "TMP" : "XDG_RUNTIME_DIR", folder_.path().c_str());
    qputenv("XDG_CONFIG_HOME", folder_.path("config").c_str());
  }

  void aScreenshotHasTheSizeAskedFor() {
    const QString png = folder_.path("out.png").c_str();
    const QStringList start{"tensorloupe", fixturePath("blocks.gguf").c_str(), "--size=1300x700",
                            "--screenshot", png};
    for (const char* bad : {"--tensor=absent", "--view=absent", "--key=absent", "--at=9999,0", "--plane=x",
                            "--colours=x", "--group=absent", "--against=Q4_K"})
      QCOMPARE(launch(start + QStringList{bad}), 2);
    QVERIFY(!QFile::exists(png));
    QCOMPARE(launch(start + QStringList{"--compare", start[1], "--tensor=Q4_K", "--against=absent"}), 2);
    QCOMPARE(launch(start + QStringList{"--tensor", "Q4_K", "--view", "histogram"}), 0);
    QCOMPARE(QImage(png).size(), QSize(1300, 700));
    QVERIFY(!QFile::exists(folder_.path("config").c_str()));
  }

  void urlsAndRelativePathsBecomePaths() {
    const QStringList arguments{"file:///a%20b/%E6%A8%A1%23.pt", "FILE://localhost/c", "../d e"};
    // Windows itself works out ".." by its text.
    const QString relative = QDir::currentPath() + "/../d e";
    QCOMPARE(Request::from(arguments).paths,
             QStringList({"/a b/模#.pt", "/c", kIsWindows ? QDir::cleanPath(relative) : relative}));
    if (kIsWindows)
      QCOMPARE(Request::from({"file:///C:/a%20b", "file://elsewhere.example/share/c", R"(D:\e\f)"}).paths,
               QStringList({"C:/a b", "//elsewhere.example/share/c", "D:/e/f"}));
    else
      QVERIFY(errorOf([] { Request::from({"file://elsewhere.example/c"}); }).contains("this computer"));
    QVERIFY(errorOf([] { Request::from({"--key=a", "--tensor=b"}); }).contains("does not go with"));
    const Request hostile{{QDir::rootPath() + "a\x1B[2J\n"}};
    QVERIFY(!hostile.command().contains('\x1B'));
    QCOMPARE(pathOf(Request::from(wordsOf(hostile.command())).paths.value(0)),
             hostile.paths.front().toStdString());
  }

  void theCopiedCommandReopensTheView() {
    const QString packed = fixturePath("packed/bitsandbytes/model.safetensors").c_str();
    const std::vector<Request> requests{
        {{model_.c_str()},
         false,
         {.tensor = "-it's $x\\n", .view = View::Values, .plane = "columns,rows,1", .index = "1,2,1"}},
        {{Samples::paths().front()}, false, {.view = View::Tokenizer}},
        {{Samples::paths().front()}, false, {.key = "general.architecture"}},
        {{Samples::pair().front()},
         false,
         {.tensor = "model.norm.weight", .view = View::Slice, .index = "3"}},
        {{Samples::paths().front()}, false, {.view = View::Findings, .group = "blk.1"}},
        {{packed}, false, {.tensor = "fp4.weight", .view = View::Histogram, .rawCodes = true}},
        {{packed, packed}, true, {.tensor = "fp4.weight", .view = View::Overview, .rawCodes = true}},
        {Samples::pair(),
         true,
         {.tensor = "model.norm.weight", .view = View::Histogram, .against = "blk.0.attn_norm.weight"}},
        {Samples::pair(), true, {.tensor = "model.norm.weight", .view = View::Histogram}}};
    for (const Request& request : requests) {
      WindowDriver ui({fixturePath("blocks.gguf")});
      ui.window().opener().open(request);
      ui.settle();
      const Request copied =
          Request::from(wordsOf(ui.copy(ui.find<QTreeView>(), "Command to Reopen This View")));
      QCOMPARE(copied.arguments(), request.arguments());
    }
  }

  void aGroupShowsItsTensorsWhetherOrNotTheListWasFlat() {
    WindowDriver ui({folder_.write("groups.safetensors", safetensorsFile({{"a.x"}, {"a.y"}, {"b"}}))});
    ui.trigger("Flat List");
    ui.goTo({.view = View::Overview, .group = "a"});
    QCOMPARE(ui.find<QTreeView>().currentIndex().data().toString(), "a");
    ui.trigger("Flat List");
    QCOMPARE(ui.find<QTreeView>().currentIndex().data().toString(), "Tensors (3)");
  }

  void aCommandWithNoPlaneMeansTheUsualOne() {
    WindowDriver ui({model_});
    ui.goTo({.view = View::Slice, .plane = "columns,rows,1"});
    ui.goTo({.tensor = "-it's $x\\n"});
    QCOMPARE(ui.window().opener().currentRequest().value_or(Request()).location.plane, std::nullopt);
  }

  void aSecondLaunchHandsItsFilesOver() {
    HandOver first;
    QVERIFY(!first.send({}));
    QSignalSpy received(&first, &HandOver::received);
    for (const QFileInfo& socket : QDir(folder_.path().c_str()).entryInfoList(QDir::System))
      QCOMPARE(socket.permissions() & (QFile::WriteGroup | QFile::WriteOther), QFile::Permissions());

    Launched second(folder_, {QFileInfo(model_.c_str()).fileName().toStdString(), "--view", "Slice"});
    QTRY_VERIFY_WITH_TIMEOUT(second.hasSucceeded(), kTimeoutMilliseconds);
    QCOMPARE(received.takeFirst().front().toStringList(), QStringList({model_.c_str(), "--view=slice"}));

    // A window of its own shows in the recent files, once it has opened one.
    const Launched own(folder_, {"--new-window", fixturePath("views.pt")});
    QTRY_COMPARE_WITH_TIMEOUT(Preferences(Preferences::Use::Full).recentPaths().size(), 1,
                              kTimeoutMilliseconds);

    QVERIFY(received.isEmpty());
  }

  void aFileFromTheSystemIsTakenLikeAHandOver() {
    const HandOver first;
    QSignalSpy received(&first, &HandOver::received);
    const std::string path = folder_.path("-100%25 é #1.gguf");
    QFileOpenEvent event(QString::fromStdString(path));
    QCoreApplication::sendEvent(qApp, &event);
    QCOMPARE(received.size(), 1);
    QCOMPARE(pathOf(Request::from(received.front().front().toStringList()).paths.value(0)), path);
  }

  void aKilledWindowLeavesNothingInTheWay() {
    std::optional<Launched> window(std::in_place, folder_, std::vector<std::string>());
    QTRY_VERIFY_WITH_TIMEOUT(!QDir(folder_.path().c_str()).entryList({"tensorloupe-*.lock"}).isEmpty(),
                             kTimeoutMilliseconds);
    const QString model = model_.c_str();
    QVERIFY(HandOver().send({model}));
    QTRY_VERIFY_WITH_TIMEOUT(Preferences(Preferences::Use::Full).recentPaths().contains(model),
                             kTimeoutMilliseconds);
    window.reset();
    QVERIFY(HandOver().listenIfFirst());
  }

  void aModelThatIsOpenByAnotherPathStillCompares() {
    const std::string file = folder_.write("one/model.safetensors", safetensorsFile({{"w"}}));
    WindowDriver ui({file});
    ui.window().opener().open(
        {{folder_.path("one").c_str(), folder_.write("two.safetensors", readFile(file)).c_str()}, true});
    ui.settle();
    QCOMPARE(ui.line("headline"), "Identical: every value is the same");
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::LaunchTest)
#include "launch_test.moc"
