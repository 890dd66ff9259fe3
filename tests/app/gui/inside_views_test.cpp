#include <QClipboard>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QTableView>
#include <QTest>
#include <QTreeView>

#include "model/live/items/channel_table.h"
#include "model/live/items/pairs_model.h"
#include "tests/support/conversions.h"
#include "tests/support/window_driver.h"
#include "views/pages/tensor/value_page.h"
#include "views/parts/plot/legend.h"
#include "views/views/histogram/histogram_chart.h"
#include "views/views/slice/slice_canvas.h"

namespace loupe::test {

class InsideViewsTest : public QObject {
  Q_OBJECT

  static constexpr auto kEmbedding = "model.embed_tokens.weight";
  static constexpr auto kQuery = "model.layers.0.self_attn.q_proj.weight";

  Folder folder_;

  std::string write(const std::string& name, const Array& array) const {
    return folder_.write(name, safetensorsFile({{"w", "F32", array.shape, bytesOf(array.values)}}));
  }

  static void compare(WindowDriver& ui, const std::array<std::string, 2>& paths, const Location& location) {
    ui.window().opener().open({{paths[0].c_str(), paths[1].c_str()}, true, location});
    ui.settle();
  }

  static void sortBy(WindowDriver& ui, int column, Qt::SortOrder order) {
    ui.find<QTableView>().horizontalHeader()->setSortIndicator(column, order);
    ui.settle();
  }

  static void choose(WindowDriver& ui, const char* name, int item) {
    auto& box = ui.find<QComboBox>(name);
    box.setCurrentIndex(item);
    emit box.activated(item);
    ui.settle();
  }

  static double shareOfWindow(WindowDriver& ui) {
    const QSize canvas = ui.find<SliceCanvas>().size();
    return 1.0 * canvas.width() * canvas.height() / ui.window().width() / ui.window().height();
  }

private slots:
  void thePictureGetsTheRoom() {
    Random random;
    const std::string path = write("a", Array::random(random, {576, 1536}));
    WindowDriver ui({path});
    ui.window().resize(1440, 880);
    ui.select("w");
    QVERIFY2(shareOfWindow(ui) >= 0.45, qPrintable(QString::number(shareOfWindow(ui))));
    compare(ui, {path, write("b", Array::random(random, {576, 1536}))}, {.tensor = "w"});
    ui.window().resize(900, 600);
    ui.settle();
    QCOMPARE(ui.window().size(), QSize(900, 600));
    QVERIFY2(shareOfWindow(ui) >= 0.27, qPrintable(QString::number(shareOfWindow(ui))));
  }

  void equalTensorsLookEqual() {
    Random random;
    const Array array = Array::random(random, {3001, 577});
    WindowDriver ui;
    compare(ui, {write("a", array), write("b", array)}, {.tensor = "w"});
    const auto pictureOf = [](SliceCanvas& canvas) {
      return canvas.grab(canvas.viewport().coveredArea().toRect()).toImage();
    };
    ui.trigger("Flip Between A and B");
    const QImage ofA = pictureOf(ui.find<SliceCanvas>());
    ui.trigger("Flip Between A and B");
    QCOMPARE(pictureOf(ui.find<SliceCanvas>()), ofA);
    ui.clickButton("B − A");
    QVERIFY(pictureOf(ui.find<SliceCanvas>()) != ofA);
    ui.clickButton("All");
    for (const int width : {1400, 1401, 1402}) {
      ui.window().resize(width, 850);
      ui.settle();
      const auto canvases = ui.find<ValuePage>().findChildren<SliceCanvas*>();
      QCOMPARE(pictureOf(*canvases[kB]), pictureOf(*canvases[kA]));
    }
  }

  void profilesAndTheTableFindALoudChannel() {
    WindowDriver ui({write("loud", Array::of({20, 30}, [](const Index& at) {
                             return at[1] == 17 ? (at[0] == 4 ? -11.0F : -9.0F) : 1.0F;
                           }))});
    ui.select("w");
    choose(ui, "profile", 2);
    const SliceMargins& margins = ui.find<SliceCanvas>().margins();
    QVERIFY(margins.columns.profile->at(17) == 11 && margins.columns.profile->at(16) == 1 &&
            margins.rows.profile->at(3) == 9);
    ui.openTab("Channels");
    choose(ui, "channelAxis", 1);
    QCOMPARE(ui.line("channelSummary"), "30 columns, median RMS 1, 1 over 4 times the median");
    QCOMPARE(ui.cell(0, ChannelTable::kIndex), "17");
    sortBy(ui, ChannelTable::kIndex, Qt::DescendingOrder);
    QCOMPARE(ui.cell(0, ChannelTable::kIndex), "29");
    ui.find<QTableView>().selectRow(12);
    ui.press(ui.find<QTableView>(), Qt::Key_Return);
    QCOMPARE(ui.line("readOut"), "[4, 17] = -11");
  }

  void axesAreNamedAndTokensLinkBothWays() {
    WindowDriver ui({Conversion::ofLlama().write(folder_)[0]});
    ui.select(kQuery);
    const SliceMargins& margins = ui.find<SliceCanvas>().margins();
    QCOMPARE(margins.rows.title, "dim 0 (32), outputs: 4 heads × 8");
    QVERIFY(margins.rows.groups == 4 && margins.columns.title.contains("inputs"));
    ui.goTo({.view = View::Tokenizer});
    ui.settle();
    const QString token = ui.cell(3, 1);
    ui.find<QTableView>().selectRow(3);
    ui.press(ui.find<QTableView>(), Qt::Key_Return);
    QCOMPARE(ui.line("name"), kEmbedding);
    QCOMPARE(ui.find<QTableView>().currentIndex().siblingAtColumn(ChannelTable::kToken).data(), token);
    ui.clickButton("Show in Tokenizer");
    QCOMPARE(ui.find<QTableView>().currentIndex().row(), 3);
    ui.goTo({.tensor = kEmbedding, .view = View::Slice, .index = "3,0"});
    ui.settle();
    QVERIFY(ui.line("readOut").endsWith("token " + token));
  }

  void addedRowsAtTheMeanAreListed() {
    Conversion llama = Conversion::ofLlama();
    const std::string before = llama.write(folder_)[0];
    const Array old = llama.source[kEmbedding];
    // The second is the mean of the old rows, and the other two lie to either side of it.
    llama.source[kEmbedding] = old.over(Array::of({3, 32}, [&](const Index& at) {
      float mean = std::array{1.0F, 0.0F, -1.0F}[at[0]];
      for (int64_t row = 0; row < 6; ++row) mean += old.at({row, at[1]}) / 6;
      return mean;
    }));
    WindowDriver ui;
    compare(ui, {before, llama.write(folder_)[0]}, {.tensor = kEmbedding, .view = View::Channels});
    QCOMPARE(ui.line("channelSummary"), "0 of 6 rows changed");
    ui.clickButton("Extra Rows");
    QVERIFY(ui.line("channelSummary").startsWith("9 rows, 1 close to the average row"));
    sortBy(ui, ChannelTable::kFromMean, Qt::AscendingOrder);
    QCOMPARE(ui.find<QTableView>().model()->rowCount(), 3);
    QCOMPARE(ui.cell(0, ChannelTable::kIndex), "7");
  }

  void aPairsHistogramStartsWithoutItsOutliers() {
    Random random;
    Array values = Array::random(random, {100, 100});
    values.values.front() = 1000;
    WindowDriver ui;
    compare(ui, {write("a", values), write("b", values)}, {.tensor = "w", .view = View::Histogram});
    QVERIFY(ui.find<HistogramChart>().histogram()->edges.back() < 10);
    QVERIFY(ui.line("readOut").startsWith("2 outliers not shown"));
    ui.clickButton("Whole Range");
    QCOMPARE(ui.find<HistogramChart>().histogram()->edges.back(), 1000);
  }

  void anUpdateOfLowRankShowsACliff() {
    Random random;
    const Array base = Array::random(random, {40, 50});
    const Array tuned = Array::of(
        base.shape, [&](const Index& at) { return base.at(at) + (at[0] % 2 == at[1] % 2 ? 0.5F : 0); });
    WindowDriver ui;
    compare(ui, {write("a", base), write("b", tuned)}, {.tensor = "w", .view = View::Spectrum});
    QCOMPARE(ui.line("ranks"), "stable rank 2, 90% of the energy in 2 values, 99% in 2 values");
    QVERIFY(ui.line("cliff").endsWith("rank 2"));
    ui.clickButton("B");
    QVERIFY(ui.line("cliff").startsWith("No cliff"));
  }

  void importanceLeadsToAChannelAndToFlags() {
    Conversion llama = Conversion::ofLlama();
    llama.isQuantised = true;
    std::vector<float> importance(32, 1);
    importance[21] = 1000;
    const std::string name = "blk.0.attn_q.weight";
    const std::string imatrix = folder_.write("imatrix.dat", bytesOf(1, static_cast<int>(name.size())) +
                                                                 name + bytesOf(1, 32) + bytesOf(importance));
    WindowDriver ui;
    compare(ui, llama.write(folder_), {.tensor = kQuery, .view = View::Channels, .imatrix = imatrix});
    QCOMPARE(ui.cell(0, ChannelTable::kIndex), "21");
    QVERIFY(!ui.find<QTreeView>().isColumnHidden(PairsModel::kWeighted));
    QCOMPARE(ui.line("addedSize"), "Already Q8_0 or better");
    ui.find<QComboBox>("finerType").setCurrentText("F16");
    QCOMPARE(ui.line("addedSize"), QString("+%1 B for 1 tensor").arg(32 * (64 - 34)));
    ui.clickButton("Copy Flags");
    QCOMPARE(QGuiApplication::clipboard()->text(), "--tensor-type '^blk\\.0\\.attn_q\\.weight$=f16'");
    ui.openTab("Layer Map");
    QCOMPARE(ui.find<QComboBox>("mapMeasure").currentText(), "Weighted error");
    ui.clickButton("Remove Imatrix");
    QCOMPARE(ui.find<QComboBox>("mapMeasure").currentText(), "Error");
    QVERIFY(ui.find<QTreeView>().isColumnHidden(PairsModel::kWeighted));
  }

  void theMapHasMeasuresAndTheToleranceApplies() {
    WindowDriver ui;
    compare(ui, {write("a", {{2}, {3, 4}}), write("b", {{2}, {3, 4.5}})}, {});
    QCOMPARE(ui.find<Legend>().accessibleName(), "Error from 0 to 0.1");
    choose(ui, "mapMeasure", 3);
    QCOMPARE(ui.find<Legend>().accessibleName(), "Largest difference from 0 to 0.5");
    choose(ui, "mapMeasure", 1);
    QCOMPARE(ui.find<Legend>().accessibleName(), "changed, but this measure does not apply");
    ui.type(ui.find<QLineEdit>("tolerance"), "0.11");
    ui.openTab("Tensor");
    QVERIFY(ui.line("measures").startsWith("close"));
  }

  void anAdapterOpensOnItsOwnTab() {
    WindowDriver ui({fixturePath("merges/f32/adapter")});
    QVERIFY(ui.window().opener().currentRequest().value_or(Request()).location.view == View::Adapter);
  }

  void theOverviewGivesTheMemoryForAContext() {
    Conversion llama = Conversion::ofLlama();
    llama.isQuantised = true;
    llama.keys["context"] = wholeKey("llama.context_length", 3000);
    llama.keys["mix"] = wholeKey("general.file_type", 15);
    WindowDriver ui({llama.write(folder_)[1]});
    QVERIFY(ui.richText("summary").startsWith("Context 3,000 tokens Stored as Q4_K_M, but"));
    QVERIFY(ui.richText("summary").contains("Q8_0: those rows are 32 long"));
    ui.find<QComboBox>("context").setCurrentText("1,024 tokens");
    // Three layers, each with keys and values for 2 heads of 8, in 2 bytes.
    QVERIFY(ui.line("memory").endsWith(QString("cache %1 KiB").arg(3 * 2 * 2 * 8 * 2)));
    QCOMPARE(ui.find<QLabel>("cacheParts").text(),
             "The cache is of 3 full layers. Compute buffers come on top.");
    ui.find<QLineEdit>("memoryAmount").setText("1 GiB");
    QVERIFY(ui.line("longestContext").endsWith("holds all 3,000 tokens"));
    ui.find<QComboBox>("cacheType").setCurrentText("Q8_0 cache");
    QVERIFY(ui.find<QLabel>("cacheParts").text().startsWith("llama.cpp refuses Q8_0"));
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::InsideViewsTest)
#include "inside_views_test.moc"
