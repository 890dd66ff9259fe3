#include "views/parts/plot/chart.h"

#include <QPainter>
#include <QTest>
#include <cmath>

#include "views/parts/chart_back_end/common/painter_back_end.h"

namespace loupe::test {
namespace {

class BareChart : public Chart {
public:
  using Chart::Chart;
  using Chart::setStackedBars;
  using Chart::setSteps;

  QRectF plotArea() const override { return QRectF(rect()).marginsRemoved({40, 10, 20, 30}); }

  QImage picture(int ratio) {
    QImage image(size() * ratio, QImage::Format_RGB32);
    image.setDevicePixelRatio(ratio);
    render(&image);
    return image;
  }

protected:
  Ticks bottomTicks() const override { return {}; }
  /// They bring a grid, which must lie under the series.
  Ticks leftTicks() const override { return valueTicks({0, 1}, 4); }
  void paintOverlay(QPainter& /*painter*/) const override {}
};

constexpr QColor kBlue(0, 114, 178);
constexpr QColor kGreen(0, 158, 115);
constexpr QColor kSheerOrange(255, 150, 20, 150);

Steps bell(int bins, double middle, const QColor& colour) {
  Steps steps{.edges = {0}, .colour = colour};
  for (int bin = 1; bin <= bins; ++bin) {
    const double edge = static_cast<double>(bin) / bins;
    steps.edges.push_back(edge);
    steps.heights.push_back(0.95 * std::exp(-30 * std::pow(edge - middle, 2)));
  }
  return steps;
}

void showSeries(BareChart& chart, const QString& kind) {
  if (kind == "steps") chart.setSteps({bell(37, 0.4, kBlue)});
  if (kind == "overlaid steps") chart.setSteps({bell(256, 0.4, kBlue), bell(256, 0.6, kSheerOrange)});
  if (kind == "steps under a pixel") chart.setSteps({bell(2000, 0.5, kSheerOrange)});
  if (kind == "steps with gaps") chart.setSteps({{{0, 0.03, 0.47, 0.53, 0.97}, {0, 0.9, 0, 0.31}, kBlue}});
  if (kind == "bars") chart.setStackedBars({{{0.61, 0, 0.13}, kBlue}, {{0.39, 0.27, 0.004}, kGreen}});
}

int differingPixels(const QImage& one, const QImage& other) {
  int count = 0;
  for (int y = 0; y < one.height(); ++y)
    for (int x = 0; x < one.width(); ++x)
      if (one.pixel(x, y) != other.pixel(x, y)) ++count;
  return count;
}

QImage withRects(QImage image, const QList<std::pair<QRect, QColor>>& rects) {
  QPainter painter(&image);
  for (const auto& [rect, colour] : rects) painter.fillRect(rect, colour);
  painter.end();
  return image;
}

}  // namespace

class ChartTest : public QObject {
  Q_OBJECT

private slots:
  void initTestCase_data() {
    QTest::addColumn<QPalette>("palette");
    QTest::addColumn<int>("ratio");
    for (const int ratio : {1, 2}) {
      QTest::addRow("light at %d", ratio) << QPalette(QColor(0xF6F7F9)) << ratio;
      QTest::addRow("dark at %d", ratio) << QPalette(QColor(0x282A30)) << ratio;
    }
  }

  void thePainterPutsSeriesWhereTheirNumbersSay() {
    QFETCH_GLOBAL(QPalette, palette);
    QFETCH_GLOBAL(int, ratio);
    BareChart chart(std::make_unique<PainterBackEnd>());
    chart.setPalette(palette);
    chart.resize(260, 140);
    QCOMPARE(chart.plotArea(), QRectF(40, 10, 200, 100));
    const QImage empty = chart.picture(ratio);

    // A point lies at (40 + 200 x, 110 − 100 y). The step of height 1.5 is cut at the top of the plot.
    chart.setSteps({{{0, 0.25, 0.5, 1}, {0.3, 0, 1.5}, kBlue}, {{0.1, 0.3, 0.6}, {0.5, 0.2}, kSheerOrange}});
    const QImage steps = withRects(empty, {{{40, 80, 50, 30}, kBlue},
                                           {{140, 10, 100, 100}, kBlue},
                                           {{60, 60, 40, 50}, kSheerOrange},
                                           {{100, 90, 60, 20}, kSheerOrange}});
    QCOMPARE(differingPixels(chart.picture(ratio), steps), 0);

    // Each of two rows is 50 high, and its bar fills the middle 34.
    chart.setStackedBars({{{0.5, 0.1}, kBlue}, {{0.25, 0.9}, kGreen}});
    const QImage bars = withRects(empty, {{{40, 18, 100, 34}, kBlue},
                                          {{140, 18, 50, 34}, kGreen},
                                          {{40, 68, 20, 34}, kBlue},
                                          {{60, 68, 180, 34}, kGreen}});
    QCOMPARE(differingPixels(chart.picture(ratio), bars), 0);

    chart.setSteps({});
    QCOMPARE(differingPixels(chart.picture(ratio), empty), 0);
  }

  void bothBackEndsDrawAlike_data() {
    QTest::addColumn<QString>("kind");
    for (const char* kind : {"steps", "overlaid steps", "steps under a pixel", "steps with gaps", "bars"})
      QTest::newRow(kind) << kind;
  }

  void bothBackEndsDrawAlike() {
    if (!LOUPE_HAS_QT_CHARTS) QSKIP("This build has no Qt Charts");
    QFETCH_GLOBAL(QPalette, palette);
    QFETCH_GLOBAL(int, ratio);
    QFETCH(QString, kind);
    std::unique_ptr<ChartBackEnd> usual = makeChartBackEnd();
    QVERIFY2(!dynamic_cast<PainterBackEnd*>(usual.get()), "Qt Charts is the default wherever it is found");
    BareChart byQtCharts(std::move(usual));
    BareChart byPainter(std::make_unique<PainterBackEnd>());
    for (BareChart* chart : {&byQtCharts, &byPainter}) {
      chart->setPalette(palette);
      showSeries(*chart, kind);
    }
    // An edge through the middle of a pixel may round either way. A shift by one pixel changes over 100.
    constexpr int kRoundedPixels = 50;
    // The second size shows that a series follows its widget.
    for (const QSize size : {QSize(431, 257), QSize(613, 170)}) {
      byQtCharts.resize(size);
      byPainter.resize(size);
      QCOMPARE_LE(differingPixels(byQtCharts.picture(ratio), byPainter.picture(ratio)), kRoundedPixels);
    }
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::ChartTest)
#include "chart_test.moc"
