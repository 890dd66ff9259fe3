#include <QClipboard>
#include <QComboBox>
#include <QDropEvent>
#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMimeData>
#include <QPushButton>
#include <QTest>
#include <QTreeView>

#include "app/gui/download_bar.h"
#include "app/gui/model_list.h"
#include "model/base/text/text.h"
#include "model/reading/remote/range_cache.h"
#include "model/reading/remote/settings.h"
#include "tests/support/remote_model.h"
#include "tests/support/window_driver.h"
#include "views/parts/widgets/list_table.h"

namespace loupe::test {

class RemoteTest : public QObject {
  Q_OBJECT

  static bool asks(WindowDriver& ui) { return ui.window().findChild<DownloadBar*>()->isVisible(); }
  static QStringList openPaths(WindowDriver& ui) {
    QStringList paths;
    for (const auto& document : ui.window().session().documents())
      if (document->checkpoint) paths << QString::fromStdString(document->chosen.path);
    return paths;
  }

private slots:
  void anAddressOpensFromTheFilterTheDialogAPasteOrADrop() {
    const FakeHub hub;
    hub.files.write("model.safetensors", countingFile());
    const QString page = QString::fromStdString(hub.hub.url("/org/model/tree/main"));
    const std::vector<std::function<void(WindowDriver&)>> ways{
        [&](WindowDriver& ui) { ui.type(ui.find<QLineEdit>("modelFilter"), page); },
        [](WindowDriver& ui) {
          ui.clickButton("Open from Hugging Face or a URL…");
          ui.find<QInputDialog>().setTextValue(" org/model ");
          ui.find<QInputDialog>().accept();
        },
        [](WindowDriver& ui) {
          QGuiApplication::clipboard()->setText("hf://org/model\r\n");
          ui.trigger("Open from the Clipboard");
        },
        [&](WindowDriver& ui) {
          QMimeData data;
          data.setUrls({page});
          QDragEnterEvent entering({}, Qt::CopyAction, &data, {}, {});
          QCoreApplication::sendEvent(&ui.window(), &entering);
          QDropEvent dropping({}, Qt::CopyAction, &data, {}, {});
          QCoreApplication::sendEvent(&ui.window(), &dropping);
        }};
    for (const auto& open : ways) {
      WindowDriver ui;
      open(ui);
      ui.settle();
      QCOMPARE(openPaths(ui), QStringList{FakeHub::kAddress});
      QVERIFY(ui.find<QLabel>("fetched").text().startsWith("Fetched "));
    }
  }

  void aRecentAddressFetchesNothingAndNoTokenIsKept() {
    const FakeHub hub;
    hub.files.write("model.safetensors", countingFile());
    qputenv("HF_TOKEN", "hf_secret");
    qputenv("XDG_CONFIG_HOME", hub.home.path("config").c_str());
    {
      WindowDriver ui({FakeHub::kAddress}, Preferences::Use::Full);
      ui.trigger("Copy Command to Reopen This View");
      QCOMPARE(QGuiApplication::clipboard()->text(), "tensorloupe hf://org/model --view=overview");
    }
    hub.restart();
    const size_t before = hub.hub.requests().size();
    WindowDriver ui;
    const QTreeWidgetItem& recent = *ui.find<ModelList>().topLevelItem(ModelList::kRecent)->child(0);
    QCOMPARE(recent.text(0) + ' ' + recent.text(1), "hf://org/model online");
    QCOMPARE(hub.hub.requests().size(), before);
    const std::string settings = readFile(hub.home.path("config/tensorloupe/tensorloupe.conf"));
    QVERIFY(settings.find("hf://org/model") != std::string::npos &&
            settings.find("hf_secret") == std::string::npos);
  }

  void aLargeTensorWaitsForLeaveAndTheArrowKeysGoOn() {
    const FakeHub hub;
    writeHollowFile(hub.files, "model.safetensors", 1024);
    WindowDriver ui({FakeHub::kAddress});
    ui.select("large");
    QVERIFY_HAS(ui.line("downloadQuestion"), "15.9 MiB");
    QVERIFY_HAS(ui.message(), "not on this computer yet");
    ui.find<QLineEdit>().clear();
    ui.settle();
    ui.press(ui.find<QTreeView>(), Qt::Key_Down);
    QVERIFY(!asks(ui));
    ui.press(ui.find<QTreeView>(), Qt::Key_Up);
    ui.clickButton("Not Now");
    QVERIFY(!asks(ui));
    QVERIFY(hub.bytesSent() < 300'000);
    ui.clickButton("Start Again");
    ui.find<QPushButton>("download").click();
    ui.settle();
    QVERIFY(!asks(ui));
    QCOMPARE(ui.message(), "");
    QVERIFY(hub.bytesSent() > (16 << 20) && hub.bytesSent() < (17 << 20));
    ui.trigger("Clear the Download Cache");
    QCOMPARE(rangeCacheBytes(), 0);
  }

  void aScanOfMoreThan256MegabytesAsksFirst() {
    const FakeHub hub;
    writeHollowFile(hub.files, "model.safetensors", 65'536);
    WindowDriver ui({FakeHub::kAddress});
    ui.trigger("Scan All Values");
    QVERIFY_HAS(ui.line("downloadQuestion"), "Scanning all values needs a download of 1.00 GiB");
    QVERIFY(hub.bytesSent() < 300'000);
  }

  void theOpeningTimeIncludesEveryWait() {
    FakeHub hub;
    hub.files.write("model.safetensors", countingFile());
    hub.meddleWithHub([](const HttpRequest& request, HttpReply& /*reply*/) {
      if (request.method == "HEAD") QTest::qSleep(300);
    });
    WindowDriver ui({FakeHub::kAddress});
    const double waited = ui.window().session().documents().front()->openingMilliseconds;
    QVERIFY(waited >= 300);
    QCOMPARE(ui.find<QLabel>("openTime").text().toStdString(), "Opened in " + humanMilliseconds(waited));
  }

  void aFailedFetchCanBeTriedAgain() {
    FakeHub hub;
    hub.files.write("model.safetensors", countingFile());
    WindowDriver ui({FakeHub::kAddress});
    hub.meddleWithStorage([](const HttpRequest& /*request*/, HttpReply& reply) { reply = {502}; });
    ui.select("w");
    QVERIFY_HAS(ui.message(), "status 502");
    hub.meddleWithStorage({});
    ui.clickButton("Try Again");
    QCOMPARE(ui.message(), "");
  }

  void aRateLimitShowsItsTimeAndCanBeCancelled() {
    FakeHub hub;
    networkTuning().firstRetry = std::chrono::seconds(1);
    hub.meddleWithHub(
        [](const HttpRequest& /*request*/, HttpReply& reply) { reply = {429, {{"Retry-After", "300"}}}; });
    WindowDriver ui;
    ui.window().opener().open({{FakeHub::kAddress}});
    const JobQueue& jobs = ui.window().session().jobs();
    QTRY_VERIFY(jobs.activity().value_or(JobQueue::Activity()).progress > 0);
    QVERIFY_HAS(jobs.activity().value_or(JobQueue::Activity()).label, "s, as 127.0.0.1");
    ui.clickButton("Cancel");
    QVERIFY_HAS(ui.message(), "cancelled");
  }

  void aTagOpensItsGguf() {
    const FakeHub hub;
    for (const char* name : {"m-Q4_0.gguf", "m-Q8_0.gguf"}) hub.files.write(name, ggufFile({}, {{name}}));
    WindowDriver ui({"hf.co/org/model:Q8_0"});
    QCOMPARE(namesOf(*ui.window().session().documents().at(0)->checkpoint), "m-Q8_0.gguf");
  }

  void ofSeveralModelsOnlyTheChosenOneIsOpened() {
    const FakeHub hub;
    hub.files.write("a.gguf", ggufFile({}, {{"a"}}));
    const std::string second = ggufFile({}, {{"b"}, {"c"}});
    hub.files.write("b.gguf", second);
    WindowDriver ui({FakeHub::kAddress});
    QCOMPARE(ui.cell(1, 0) + ' ' + ui.cell(1, 1), QString("%1 B b.gguf").arg(second.size()));
    QVERIFY(hub.storage.requests().empty());
    auto& choices = ui.find<ListTable>("choices");
    choices.setCurrentIndex(choices.model()->index(1, 1));
    ui.press(choices, Qt::Key_Return);
    QCOMPARE(openPaths(ui), QStringList{"hf://org/model/b.gguf"});

    ui.window().opener().open(
        {{QString::fromStdString(hub.home.write("mine.gguf", second)), FakeHub::kAddress}, true});
    ui.settle();
    auto& box = ui.find<QComboBox>("modelB");
    box.setCurrentIndex(1);
    emit box.activated(1);
    ui.settle();
    QVERIFY(box.currentText().startsWith("b.gguf"));
    QVERIFY_HAS(ui.line("headline").toLower(), "identical");
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::RemoteTest)
#include "remote_test.moc"
