// Training runs, dumps of activations, and folders of several models.
#include <QComboBox>
#include <QTest>
#include <filesystem>

#include "app/gui/workspace.h"
#include "model/base/text/text.h"
#include "tests/support/runs.h"
#include "tests/support/window_driver.h"
#include "views/pages/run/histogram_strip.h"
#include "views/pages/run/run_map.h"
#include "views/pages/run/run_page.h"
#include "views/parts/plot/curve_chart.h"

namespace loupe::test {

class RunsTest : public QObject {
  Q_OBJECT

  static void compare(WindowDriver& ui, const std::string& a, const std::string& b) {
    ui.window().opener().open({{QString::fromStdString(a), QString::fromStdString(b)}, true});
    ui.settle();
  }

  static void pick(WindowDriver& ui, const QString& name, const QString& text) {
    auto& box = ui.find<QComboBox>(name);
    box.setCurrentText(text);
    emit box.activated(box.currentIndex());
    ui.settle();
  }

private slots:
  void aBlowUpLeadsToItsPairOfSteps() {
    const Folder folder;
    for (int step = 1; step <= 10; ++step) saveStep(folder, 100 * step, step < 7 ? 1 : 40);
    folder.write("run/model.safetensors", safetensorsFile({{"final"}}));
    folder.write("run/trainer_state.json",
                 R"({"log_history": [{"step": 500, "loss": 2, "learning_rate": 0.001},
                                                               {"step": 650, "learning_rate": 0.5}]})");
    WindowDriver ui({folder.path("run")});
    QCOMPARE(ui.line("headline"),
             "Trouble at step 700: layers.1.weight blows up, its RMS going from 1 to 40");
    QCOMPARE(ui.line("reasons"),
             "Resume from step 600. In the log, the learning rate jumps from 0.001 to 0.5 at step 650.");
    QVERIFY(ui.find<CurveChart>("learning rate").isVisible());
    QCOMPARE(ui.window().session().documents().size(), 1U);
    auto& map = ui.find<RunMap>();
    const QPoint last(map.width() - 20, map.height() * 2 / 3);
    QVERIFY(
        map.tileAt(last).value_or(TileMap::Tile()).description.startsWith("layers.1 at step 1000\nRMS: 40"));
    QCOMPARE(ui.find<CurveChart>("loss").tileAt({last.x(), 40}).value_or(TileMap::Tile()).description,
             "loss 2 at step 500");
    ui.openTab("Values");
    QCOMPARE(ui.find<HistogramStrip>().histograms().columns[6].outside, 4);

    ui.clickButton("Open the Troubled Step");
    const Request pair = ui.window().opener().currentRequest().value_or(Request());
    QVERIFY(pair.paths.value(0).contains("checkpoint-600") && pair.paths.value(1).contains("checkpoint-700"));
    QCOMPARE(pair.location.tensor, "layers.1.weight");
  }

  void aRunFollowsItsTrainer() {
    const Folder folder;
    saveStep(folder, 1);
    WindowDriver ui({saveStep(folder, 2)});
    QVERIFY(ui.line("headline").endsWith("2 tensors over 2 steps"));
    saveStep(folder, 3, 1, NAN);
    removeTree(folder.path("run/checkpoint-1"));
    QTRY_VERIFY_WITH_TIMEOUT(ui.line("headline").startsWith("Trouble at step 3: layers.0.weight"), 60'000);
    QVERIFY(ui.line("facts").contains("1 deleted since"));
    ui.trigger("Close");
    QVERIFY(!ui.window().showsWorkspace());
  }

  void theFirstJumpHeadsThePage() {
    const Folder folder;
    WindowDriver ui;
    const Dump reference = Dump().withAttentionNamed("mixer");
    compare(ui, reference.inOrderOfNames().write(folder, "a"),
            reference.withError(0.25, "layers.2.mixer").inOrderOfNames().write(folder, "b"));
    QVERIFY(ui.line("headline").contains("first diverge in layer 2, where"));
    pick(ui, "order", "File times");
    QVERIFY(ui.line("headline").contains("first diverge at final_norm"));
    auto& curve = ui.find<CurveChart>("divergence");
    ui.click(curve, {curve.width() - 15, curve.height() / 2});
    const Request place = ui.window().opener().currentRequest().value_or(Request());
    QCOMPARE(place.location.tensor, "layers.11");
    QVERIFY(place.arguments().contains("--file-times"));
  }

  void foldersOfSeveralModelsAskWhich() {
    const Folder folder;
    for (const char* side : {"a", "b"}) {
      folder.write(fmt::format("{}/text/model.safetensors", side), safetensorsFile({{"x"}, {"y"}}));
      folder.write(fmt::format("{}/unet/model.safetensors", side),
                   safetensorsFile({{"x"}, {"y", "F32", {1}, bytesOf(static_cast<float>(*side))}}));
    }
    WindowDriver ui;
    compare(ui, folder.path("a"), folder.path("b"));
    QCOMPARE(ui.line("headline"), "A holds 2 models; choose which to compare.");
    pick(ui, "modelA", "unet/model.safetensors");
    QCOMPARE(ui.line("headline"), "Different: 1 identical, 1 changed");
  }

  void aLostTypeIsChosenOnce() {
    WindowDriver ui({fixturePath("sources/lost.npy")});
    ui.select("lost");
    QVERIFY(ui.line("statistics").contains("raw bits"));
    pick(ui, "lostType2", "BF16");
    QVERIFY(ui.line("statistics").contains("-2.5"));
    QVERIFY(ui.window().opener().currentRequest().value_or(Request()).arguments().contains("--read-as=BF16"));
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::RunsTest)
#include "runs_test.moc"
