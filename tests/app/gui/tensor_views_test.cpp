#include <QClipboard>
#include <QComboBox>
#include <QLineEdit>
#include <QSlider>
#include <QSpinBox>
#include <QTableView>
#include <QTest>
#include <QTreeView>
#include <numeric>

#include "tests/support/files.h"
#include "tests/support/tensors.h"
#include "tests/support/window_driver.h"
#include "views/parts/widgets/text_line.h"
#include "views/views/histogram/histogram_chart.h"
#include "views/views/slice/slice_canvas.h"

namespace loupe::test {

class TensorViewsTest : public QObject {
  Q_OBJECT

  Folder folder_;
  std::string path_;

  static QPointF middleOf(const SliceCanvas& canvas, int64_t row, int64_t column) {
    return canvas.viewport().rectOf({{.start = row}, {.start = column}}).center();
  }

private slots:
  void initTestCase() {
    std::vector<float> counting(1200);
    std::iota(counting.begin(), counting.end(), 0);
    std::vector<float> noise = Random().normal(9'000'000);
    noise.back() = NAN;
    noise[1500 * 3000 + 7] = 900;
    path_ = folder_.write("m.safetensors", safetensorsFile({{"cube", "F32", {3, 20, 20}, bytesOf(counting)},
                                                            {"line", "F32", {1200}, bytesOf(counting)},
                                                            {"noise", "F32", {3000, 3000}, bytesOf(noise)}}));
  }

  void theSliceNamesTheCellUnderThePointer() {
    WindowDriver ui({path_});
    ui.select("cube");
    QCOMPARE(ui.line("statistics"),
             "min 0, max 1199, mean 599.5, std 346.4, kurtosis -1.2, zeros 1, no NaN or Inf");
    auto& canvas = ui.find<SliceCanvas>();
    ui.pointAt(canvas, middleOf(canvas, 4, 7));
    QCOMPARE(ui.line("readOut"), "[0, 4, 7] = 87");
    ui.press(ui.find<QSlider>(), Qt::Key_End);
    QCOMPARE(ui.line("readOut"), "[2, 4, 7] = 887");
    ui.clickButton("Transpose");
    ui.pointAt(canvas, middleOf(canvas, 4, 7));
    QCOMPARE(ui.line("readOut"), "[2, 7, 4] = 944");
    ui.press(ui.find<QComboBox>("rowAxis"), Qt::Key_Home);
    ui.pointAt(canvas, middleOf(canvas, 1, 7));
    QCOMPARE(ui.line("readOut"), "[1, 7, 0] = 540");

    ui.select("line");
    ui.pointAt(canvas, middleOf(canvas, 0, 1199));
    QVERIFY2(ui.line("readOut").startsWith("[1199] = 1199"), qPrintable(ui.line("readOut")));
  }

  void aLoneNanShowsAndASpikeCanBeReached() {
    WindowDriver ui({path_});
    ui.select("noise");
    auto& canvas = ui.find<SliceCanvas>();
    QVERIFY(canvas.isSharp());
    QCOMPARE(canvas.frame().marks.size(), 2U);
    const QPoint corner = canvas.viewport().coveredArea().toRect().bottomRight();
    QCOMPARE(canvas.grab().toImage().pixel(corner), ColourScale::kNan);

    QTest::mouseDClick(&canvas, Qt::LeftButton, {}, middleOf(canvas, 1500, 7).toPoint() + QPoint(3, 3));
    ui.settle();
    QCOMPARE(exactText(*canvas.frame().numbers->find(1500, 7)), "900");
    const double row = canvas.viewport().centre().y();
    ui.drag(canvas, {300, 300}, {300, 300 + 2 * canvas.viewport().cellSize().height()});
    QCOMPARE(canvas.viewport().centre().y(), row - 2);
    ui.clickButton("Fit");
    QCOMPARE(canvas.frame().raster().request.patch.cells(), 9'000'000);
  }

  void theHistogramRebinsAZoomedRange() {
    WindowDriver ui({path_});
    ui.select("cube");
    ui.openTab("Histogram");
    ui.type(ui.find<QSpinBox>(), "4");
    auto& chart = ui.find<HistogramChart>();
    QCOMPARE(chart.histogram()->counts, std::vector<int64_t>(4, 300));
    QVERIFY(ui.line("percentiles").contains("median 599.5"));
    const QRectF area = chart.plotArea();
    ui.pointAt(chart, area.center() + QPointF(9, 0));
    QVERIFY2(ui.line("readOut").contains("300 values, 25% of"), qPrintable(ui.line("readOut")));

    ui.drag(chart, area.center(), area.topRight());
    QCOMPARE(chart.histogram()->edges.front(), 599.5);
    QCOMPARE(chart.histogram()->counts, std::vector<int64_t>(4, 150));
    ui.clickButton("Use as Colour Range");
    QVERIFY(ui.find<SliceCanvas>().scale().range() == Interval({599.5, 1199}));
  }

  void valuesGoToAnIndexAndCopy() {
    WindowDriver ui({path_});
    ui.select("cube");
    ui.openTab("Values");
    ui.type(ui.find<QLineEdit>("goTo"), "1, -1, 18");
    QCOMPARE(ui.line("readOut"), "[1, 19, 18] = 798");
    auto& grid = ui.find<QTableView>();
    ui.press(grid, Qt::Key_Right, Qt::ShiftModifier);
    ui.press(grid, Qt::Key_C, Qt::ControlModifier);
    QCOMPARE(QGuiApplication::clipboard()->text(), "798\t799");
    ui.type(ui.find<QLineEdit>("goTo"), "3, 0, 0");
    QVERIFY(ui.line("readOut").contains("outside dimension 0"));
  }

  void aFoundCellCarriesOverBetweenSliceAndValues() {
    WindowDriver ui({path_});
    ui.select("cube");
    ui.trigger("The Maximum");
    QCOMPARE(ui.line("readOut"), "[2, 19, 19] = 1199");
    ui.select("noise");
    ui.openTab("Values");
    ui.type(ui.find<QLineEdit>("goTo"), "2000, 1000");
    const QString cell = ui.line("readOut");
    ui.openTab("Slice");
    QCOMPARE(ui.line("readOut"), cell);
    ui.trigger("A NaN");
    QCOMPARE(ui.line("readOut"), "[2999, 2999] = nan");
  }

  void scatteredInfinitiesAllGetMarks() {
    std::vector<float> values = Random().normal(1'000'000);
    for (size_t i = 0; i < 50; ++i) values[i * 19'997] = INFINITY;
    WindowDriver ui({folder_.write("inf", safetensorsFile({{"w", "F32", {1000, 1000}, bytesOf(values)}}))});
    ui.select("w");
    QCOMPARE(ui.find<SliceCanvas>().frame().marks.size(), 50U);
  }

  void roundingHidesNoDifference() {
    WindowDriver ui(
        {folder_.write("near", safetensorsFile({{"w", "F64", {2}, bytesOf(1.0000001, 1.0000003)}}))});
    ui.select("w");
    QVERIFY2(ui.line("statistics").startsWith("min 1.0000001, max 1.0000003, mean 1.0000002"),
             qPrintable(ui.line("statistics")));
  }

  void everyKindOfTensorShowsInEveryTab() {
    WindowDriver ui({fixturePath("dtypes.safetensors")});
    auto& tree = ui.find<QTreeView>();
    for (const char* tab : {"Slice", "Histogram", "Values", "Timing"}) {
      ui.select("BF16");
      ui.press(ui.find<QLineEdit>("filter"), Qt::Key_Escape);
      ui.openTab(tab);
      for (int step = 0; step < 20; ++step) {
        ui.press(tree, Qt::Key_Down);
        QVERIFY(!ui.window().grab().isNull());
        QCOMPARE(ui.message().section('\n', 0, 0), ui.line("name") == "empty" ? "No values" : "");
      }
      QCOMPARE(ui.line("name"), "scalar");
    }
  }

  void cancelledWorkCanBeStartedAgain() {
    WindowDriver ui({path_});
    JobQueue& jobs = ui.window().session().jobs();
    const auto cancelling = connect(&jobs, &JobQueue::activityChanged, &jobs, &JobQueue::cancelAll);
    ui.select("cube");
    QVERIFY(ui.message().startsWith("Cancelled"));
    disconnect(cancelling);
    ui.clickButton("Start Again");
    QVERIFY(ui.find<SliceCanvas>().isSharp());
    QVERIFY(ui.line("statistics").startsWith("min 0"));
  }

  void noPartOfANumberIsLeftByACut() {
    const QFontMetrics metrics{QFont()};
    const auto cutAfter = [&](const QString& text, const QString& start) {
      return elidedBeforeNumber(text, metrics, metrics.horizontalAdvance(start + "…") + 1);
    };
    QCOMPARE(cutAfter("-1.2345e-05", "-1.2"), "…");
    QCOMPARE(cutAfter("in 123,456,789 places", "in 123,4"), "in …");
    QCOMPARE(cutAfter("layers.12.weight", "layers.12"), "layers.12…");
  }

  void aCellThatTheEdgeCutsShowsNoDigits() {
    const Folder folder;
    const auto cutCellOf = [&](const char* name, float value) {
      WindowDriver ui(
          {folder.write(name, safetensorsFile({{"w", "F32", {2, 50}, bytesOf(std::vector(100, value))}}))});
      ui.goTo({.tensor = "w", .view = View::Values});
      ui.settle();
      const auto& grid = ui.find<QTableView>();
      grid.viewport()->setFixedWidth(2 * grid.columnWidth(0) - 20);
      return grid.viewport()->grab(grid.visualRect(grid.model()->index(1, 1))).toImage();
    };
    QCOMPARE(cutCellOf("a.safetensors", 0.1234567F), cutCellOf("b.safetensors", 0.7654321F));
  }

  void theCellThatWasGoneToStaysReadOut() {
    WindowDriver ui({fixturePath("blocks.gguf")});
    ui.goTo({.tensor = "Q4_K", .view = View::Slice, .index = "1,7"});
    ui.settle();
    ui.pointAt(ui.find<SliceCanvas>(), {1, 1});
    QVERIFY(ui.line("readOut").startsWith("[1, 7] = "));
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::TensorViewsTest)
#include "tensor_views_test.moc"
