#include <QTest>
#include <cfloat>

#include "views/parts/plot/axes.h"
#include "views/parts/plot/colour_scale.h"
#include "views/views/slice/viewport.h"

namespace loupe::test {

class GeometryTest : public QObject {
  Q_OBJECT

  static QString labelsOf(const Ticks& ticks) {
    QStringList labels;
    for (const Tick& tick : ticks) labels << tick.label;
    return labels.join(' ');
  }

private slots:
  void ticksAreRoundInAnyRange() {
    QCOMPARE(labelsOf(valueTicks({-0.31, 0.45}, 4)), "-0.2 0 0.2 0.4");
    QCOMPARE(labelsOf(valueTicks({1000.001, 1000.0035}, 3)), "1000.001 1000.002 1000.003");
    QCOMPARE(labelsOf(valueTicks({-DBL_MAX, DBL_MAX}, 4)), "-1e+308 0 1e+308");
    QCOMPARE(labelsOf(valueTicks({7, 7}, 4)), "7");
    QCOMPARE(labelsOf(indexTicks({3, 0}, 10)), "0 1 2");
  }

  void zoomingKeepsTheCellUnderThePointer() {
    Viewport viewport;
    viewport.setArea({10, 10, 500, 400});
    viewport.setCells(4000, 5000);
    const QPointF pointer(123, 321);
    const QPointF cell = viewport.toCells(pointer);
    viewport.zoomBy(40, pointer);
    QCOMPARE(viewport.cellSize(), QSizeF(4, 4));
    QCOMPARE(viewport.toCells(pointer), cell);
    viewport.panBy({1e9, 1e9});
    QCOMPARE(viewport.request().patch, Patch({{0, 100}, {0, 125}}));
  }

  void aCellAtTheEdgeOffersOnlyItsVisiblePart() {
    Viewport viewport;
    viewport.setArea({0, 0, 250, 300});
    viewport.setCells(10, 10);
    viewport.setFocus({100, {5.5, 5.5}});
    QCOMPARE(viewport.visibleRectOf({{5, 1}, {4, 1}}), QRectF(0, 100, 75, 100));
  }

  void aFittedRequestCoversAllWithAPixelForEachBucket() {
    Viewport viewport;
    viewport.setArea({0, 0, 600, 500});
    for (const auto& [rows, columns] :
         {std::pair{128'256L, 2048L}, {3L, 5'000'000'000L}, {7L, 7L}, {1001L, 1L}}) {
      viewport.setCells(rows, columns);
      const Raster::Request request = viewport.request();
      QCOMPARE(request.patch, Patch({{0, rows}, {0, columns}}));
      QVERIFY(divideRoundingUp(rows, request.rowsPerBucket) <= 500 &&
              divideRoundingUp(columns, request.columnsPerBucket) <= 600);
    }
  }

  void cellsAreSquareUnlessThePictureWouldBeASliver() {
    Viewport viewport;
    viewport.setCells(300, 100);
    viewport.setArea({0, 0, 600, 600});
    QCOMPARE(viewport.coveredArea().size(), QSizeF(200, 600));
    // Cells of less than a pixel stretch to twice their width.
    viewport.setCells(1500, 500);
    QCOMPARE(viewport.coveredArea().size(), QSizeF(400, 600));
    viewport.setArea({0, 0, 250, 150});
    QCOMPARE(viewport.coveredArea().size(), QSizeF(250, 150));
  }

  void aShortAxisStillHasAScale() {
    const Ticks ticks = scaleTicks({-0.47, 0.47}, 2);
    QCOMPARE(ticks.size(), 2);
    QCOMPARE(ticks.back().label, "0.47");
  }

  void aPictureOfZerosIsAsQuietAsZero() {
    const Bucket zero{.low = 0, .high = 0};
    QCOMPARE(ColourScale({}, {.extremes = {0, 0}, .usual = {0, 0}}, false).colourOf(zero),
             ColourScale({}, {.extremes = {-1, 1}, .usual = {-1, 1}}, false).colourOf(zero));
  }

  void aDivergingScaleIsCentredOnZero() {
    const ColourScale scale({.spansExtremes = true}, {.extremes = {-1, 4}}, false);
    QVERIFY(scale.range() == Interval({-4, 4}));
    QCOMPARE(scale.colourOf({-4, 1}), scale.colourAt(0));
    QCOMPARE(scale.colourOf({.low = 0, .high = 4, .nan = true}), ColourScale::kNan);
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::GeometryTest)
#include "geometry_test.moc"
