#include <QScreen>
#include <QSpinBox>
#include <QTest>

#include "tests/support/files.h"
#include "tests/support/window_driver.h"
#include "views/views/timing/timeline.h"
#include "views/views/timing/timing_chart.h"

namespace loupe::test {

class TimingTest : public QObject {
  Q_OBJECT

  Folder folder_;
  std::string path_;

  static QStringList namesIn(const TimingChart& chart) {
    QStringList names;
    for (const TimingChart::Bar& bar : chart.bars()) names << bar.name;
    return names;
  }

private slots:
  void initTestCase() {
    path_ = folder_.write(
        "m.safetensors",
        safetensorsFile(
            {{"<b>large", "BF16", {1 << 23}, std::string(16 << 20, 1)}, {"odd", "F99"}, {"small"}}));
  }

  void theReportCoversEachTensorAndDType() {
    WindowDriver ui({path_});
    ui.openTab("Timing");
    QVERIFY(ui.richText("verdict").startsWith("The bottleneck is"));
    QVERIFY(ui.richText("verdict").endsWith("leaves out 1 tensor that cannot be decoded."));
    QVERIFY(ui.line("readOut").contains("own loads"));
    QVERIFY(namesIn(ui.find<TimingChart>("dtypeBars")).contains("BF16, 1 tensor, 16.0 MiB"));

    auto& chart = ui.find<TimingChart>("tensorBars");
    QCOMPARE(chart.bars().size(), 2U);
    const TimingChart::Bar first = chart.bars().front();
    QTest::mouseDClick(&chart, Qt::LeftButton, {}, {200, 8});
    ui.settle();
    QCOMPARE(ui.line("name"), first.name);
    ui.openTab("Timing");
    QCOMPARE(ui.find<TimingChart>("runBars").bars().front().bytes, first.bytes);
  }

  void theTimelineNamesTheTensorUnderThePointer() {
    WindowDriver ui({path_});
    ui.openTab("Timing");
    auto& timeline = ui.find<Timeline>();
    const auto profile = std::make_shared<LoadProfile>(LoadProfile{.threads = 2, .wallMilliseconds = 10});
    profile->tensors = {{.tensor = TensorId(2), .thread = 1, .startMilliseconds = 5},
                        {.tensor = TensorId(0), .thread = 1}};
    profile->tensors[1].phases[Phase::Convert] = 3;
    profile->tensors[0].phases[Phase::Convert] = 4;
    timeline.setProfile(profile);
    const QPoint middle = timeline.boxOf(profile->tensors[0]).center().toPoint();
    QCOMPARE(timeline.grab().toImage().pixelColor(middle), colourOf(Phase::Convert));
    ui.pointAt(timeline, middle);
    QCOMPARE(ui.line("readOut"), "small, convert 4.00 ms");
    ui.pointAt(timeline, timeline.boxOf(profile->tensors[1]).center());
    QCOMPARE(ui.line("readOut"), "<b>large, convert 3.00 ms");
    ui.pointAt(timeline, QPoint(middle.x(), 2));
    QVERIFY(ui.line("readOut").contains("own loads"));
  }

  void theTimelineTakesKeys() {
    WindowDriver ui({path_});
    ui.openTab("Timing");
    auto& timeline = ui.find<Timeline>();
    const auto profile = std::make_shared<LoadProfile>(LoadProfile{.threads = 2, .wallMilliseconds = 10});
    profile->tensors = {{.tensor = TensorId(0)},
                        {.tensor = TensorId(1), .thread = 1, .startMilliseconds = 1},
                        {.tensor = TensorId(2), .thread = 1, .startMilliseconds = 5}};
    timeline.setProfile(profile);
    QStringList names;
    for (const Qt::Key key :
         {Qt::Key_Right, Qt::Key_Right, Qt::Key_Down, Qt::Key_Right, Qt::Key_Left, Qt::Key_Right}) {
      ui.press(timeline, key);
      names << ui.line("readOut").section(',', 0, 0);
    }
    QCOMPARE(names.join(' '), "<b>large <b>large odd small odd small");
    ui.press(timeline, Qt::Key_Return);
    QCOMPARE(ui.line("name"), "small");
  }

  void aChartShowsWhenItHasTheKeyboard() {
    WindowDriver ui({path_});
    ui.openTab("Timing");
    ui.window().activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(&ui.window()));
    auto& runs = ui.find<TimingChart>("runBars");
    // From the screen, since grabbing a widget would paint it afresh.
    const auto colourOnScreen = [&] {
      ui.settle();
      return runs.screen()
          ->grabWindow(ui.window().winId())
          .toImage()
          .pixel(runs.mapTo(&ui.window(), QPoint(runs.width() - 1, 1)));
    };
    const QRgb plain = colourOnScreen();
    runs.setFocus();
    QVERIFY(colourOnScreen() != plain);
    runs.clearFocus();
    QCOMPARE(colourOnScreen(), plain);
  }

  void earlierRunsStayBesideTheNewOne() {
    WindowDriver ui({path_});
    ui.openTab("Timing");
    ui.find<QSpinBox>().setValue(7);
    ui.settle();
    ui.find<QSpinBox>().setValue(1);
    ui.settle();
    ui.clickButton("To floats");
    ui.openTab("Overview");
    ui.openTab("Timing");
    auto& runs = ui.find<TimingChart>("runBars");
    QVERIFY(namesIn(runs)[0].endsWith("mmap, warm, 1 thread, as stored"));
    QVERIFY(namesIn(runs)[2].endsWith("mmap, warm, 2 threads, to floats"));

    const auto decoding = [&] {
      return ui.find<TimingChart>("dtypeBars").bars().front().phases[Phase::Convert];
    };
    QCOMPARE(decoding(), 0);
    ui.click(runs, {20, runs.fontMetrics().height() * 2});
    QVERIFY(decoding() > 0);
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::TimingTest)
#include "timing_test.moc"
