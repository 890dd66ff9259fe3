#include <QAbstractItemModelTester>
#include <QTest>
#include <QTreeView>

#include "tests/support/files.h"
#include "tests/support/window_driver.h"
#include "views/views/timing/timing_chart.h"

namespace loupe::test {

class PackedTest : public QObject {
  Q_OBJECT

private slots:
  void aPackedWeightIsOneRowWithItsPartsBeneath() {
    WindowDriver ui({fixturePath("packed/bitsandbytes/model.safetensors")});
    const auto& tree = ui.find<QTreeView>();
    const QAbstractItemModelTester tester(tree.model());
    ui.select("fp4.weight");
    const QModelIndex weight = tree.currentIndex().siblingAtColumn(0);
    QVERIFY(weight.siblingAtColumn(1).data().toString().startsWith("FP4, "));
    QCOMPARE(tree.model()->rowCount(weight), 4);
    QVERIFY(ui.line("storage").contains("a scale for each 128 values"));
    QVERIFY(ui.line("statistics").startsWith("min -"));

    ui.clickButton("Raw codes");
    QVERIFY(ui.line("statistics").startsWith("FP4 codes, min "));
    ui.clickButton("Raw codes");
    ui.openTab("Timing");
    QCOMPARE(ui.find<TimingChart>("tensorBars").bars().size(), 4U);
  }

  void codesAreNotMistakenForTheWeightOfTheSameName() {
    WindowDriver ui({fixturePath("packed/bitsandbytes/model.safetensors")});
    auto& tree = ui.find<QTreeView>();
    ui.select("fp4.weight");
    ui.press(tree, Qt::Key_Down, Qt::ShiftModifier);
    const Location codes = ui.window().opener().currentRequest().value_or(Request()).location;
    QVERIFY(codes.rawCodes);
    ui.trigger("Compare Selected");
    QCOMPARE(ui.line("headline"), "1 other shape");
    QVERIFY(!ui.window().opener().currentRequest());
  }

  void aFilterThatLeavesOnlyUpdatesSaysSo() {
    WindowDriver ui({fixturePath("merges/f32/adapter")});
    ui.select("update");
    QModelIndex section = ui.find<QTreeView>().currentIndex();
    while (section.parent().parent().isValid()) section = section.parent();
    QCOMPARE(section.data().toString(), "Updates");
  }

  void everyRowShowsInEveryTab() {
    for (const char* path : {"packed/awq/model.safetensors", "merges/f32/adapter"}) {
      WindowDriver ui({fixturePath(path)});
      auto& tree = ui.find<QTreeView>();
      ui.select(path[0] == 'p' ? "gemm" : "conv");
      const QModelIndex first = tree.currentIndex();
      for (const char* tab : {"Slice", "Histogram", "Values", "Shapes"}) {
        tree.setCurrentIndex(first);
        ui.openTab(tab);
        for (int row = 0; row < 3; ++row) {
          QCOMPARE(ui.message(), "");
          QVERIFY(ui.line("statistics").contains("mean"));
          ui.press(tree, Qt::Key_Down);
        }
      }
    }
  }

  void codesThatAreNotDecodedSaySo() {
    const Folder folder;
    WindowDriver ui(
        {folder.write("alone.safetensors", readFile(fixturePath("packed/awq/model.safetensors")))});
    ui.select("qweight");
    QVERIFY(ui.line("statistics").startsWith("packed, not decoded, min "));
    QCOMPARE(ui.find<QTreeView>().currentIndex().siblingAtColumn(1).data(), "I32 (packed, not decoded)");
  }

  void aComparisonTakesTheWeightsOrTheCodes() {
    WindowDriver ui;
    ui.window().opener().open({{QString::fromStdString(fixturePath("packed/gptq/model.safetensors")),
                                QString::fromStdString(fixturePath("packed/gptq-v2/model.safetensors"))},
                               true});
    ui.settle();
    QCOMPARE(ui.line("reasons"), "4 identical; the settings agree");
    ui.clickButton("Raw codes");
    QCOMPARE(ui.line("headline"), "Different: 12 identical, 4 changed");
  }

  void theAdapterTabFindsItsBaseAndJudgesAMerge() {
    WindowDriver ui({fixturePath("merges/bf16/base.safetensors"), fixturePath("merges/bf16/adapter")});
    ui.openTab("Adapter");
    QCOMPARE(ui.line("verdict"), "It fits: 5 matched");
    QVERIFY(ui.cell(0, 3).endsWith('%'));
    const std::string merged = fixturePath("merges/bf16/twice.safetensors");
    ui.goTo({.merged = merged});
    ui.settle();
    QCOMPARE(ui.line("mergeVerdict"), "Merged twice.");
    const Request again = ui.window().opener().currentRequest().value_or(Request());
    WindowDriver other;
    other.window().opener().open(Request::from(again.arguments()));
    other.settle();
    QCOMPARE(other.line("mergeVerdict"), "Merged twice.");
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::PackedTest)
#include "packed_test.moc"
