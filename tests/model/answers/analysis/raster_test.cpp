#include <QTest>
#include <algorithm>
#include <cmath>

#include "model/answers/analysis/contrast.h"
#include "model/answers/analysis/raster.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace loupe::test {

class RasterTest : public QObject {
  Q_OBJECT

  static auto fieldsOf(const Bucket& bucket) {
    return std::tie(bucket.low, bucket.high, bucket.nan, bucket.plusInfinity, bucket.minusInfinity);
  }

private slots:
  void aWrongIndexStopsTheJob() {
    const TensorPtr tensor = tensorInMemory(DType::U8, {2, 3}, "abcdef");
    for (const Region& region : {regionAt({2, 0}), regionAt({0, -1}), regionAt({0}), regionAt({0, 0, 0}),
                                 Region{{0, 2}, {1, 2, 2}}, Region{{0, 1}, {1, 3, -1}}})
      QVERIFY_THROWS_EXCEPTION(std::logic_error, readExactly(*tensor, region));
    std::vector<float> tooFew(5);
    QVERIFY_THROWS_EXCEPTION(std::logic_error, tensor->reader({})->read(wholeRegion({2, 3}), tooFew));
    Plane plane = Plane::initial({2, 3});
    QVERIFY_THROWS_EXCEPTION(std::logic_error, plane.indexOf(0, 3));
    QVERIFY_THROWS_EXCEPTION(std::logic_error, plane.cellOf({1}));
    plane.fixed = {1};
    QVERIFY_THROWS_EXCEPTION(std::logic_error, plane.regionOf(plane.whole()));
  }

  void bucketsHoldTheExtremesOfTheirCells() {
    Random random;
    const Shape shape{40, 7, 90};
    std::vector<float> values = random.normal(elementCount(shape));
    for (const float special : {NAN, NAN, INFINITY, -INFINITY})
      values[random.between(0, std::ssize(values) - 1)] = special;
    const TensorPtr tensor = tensorInMemory(DType::F32, shape, bytesOf(values));
    const auto part = [&](int64_t size) {
      const int64_t start = random.between(0, size - 1);
      return Range{start, random.between(1, size - start)};
    };
    for (size_t round = 0; round < 300; ++round) {
      const Plane plane{shape,
                        round % 3,
                        (round + 1 + round / 3 % 2) % 3,
                        {random.between(0, 39), random.between(0, 6), random.between(0, 89)}};
      const Patch patch{part(plane.rows()), part(plane.columns())};
      const Raster raster =
          reduceToRaster(*tensor, plane, {patch, random.between(1, 6), random.between(1, 6)}, {});
      const CellValues cells(*tensor, plane, patch, {});
      std::vector<Bucket> wanted(raster.buckets.size());
      for (int64_t position = 0; position < patch.cells(); ++position) {
        const auto [y, x] = std::div(position, patch.columns.count);
        const Index index = plane.indexOf(patch.rows.at(y), patch.columns.at(x));
        const float value = values[(index[0] * 7 + index[1]) * 90 + index[2]];
        QCOMPARE(std::get<float>(*cells.find(patch.rows.at(y), patch.columns.at(x))), value);
        wanted[y / raster.request.rowsPerBucket * raster.width + x / raster.request.columnsPerBucket].add(
            value);
      }
      QVERIFY(std::ranges::equal(raster.buckets, wanted, {}, fieldsOf, fieldsOf));
    }
  }

  void oneSpikeAndOneNanSurviveAmongMillions() {
    std::vector<float> values = Random().normal(6'000'000);
    values[1234 * 2000 + 77] = -500;
    values.back() = NAN;
    const TensorPtr tensor = tensorInMemory(DType::F32, {3000, 2000}, bytesOf(values));
    const Plane plane = Plane::initial(tensor->shape());
    const Raster raster = reduceToRaster(*tensor, plane, {plane.whole(), 70, 30}, {});
    QCOMPARE(raster.at(1234 / 70, 77 / 30).low, -500.0);
    QCOMPARE(std::ranges::count(raster.buckets, true, &Bucket::nan), 1);
    QVERIFY(raster.buckets.back().nan);

    const Contrast contrast = contrastOf(raster);
    QVERIFY(contrast.isSpike(-500) && !contrast.isSpike(6));
    const Cell spike = findExtremeCell(*tensor, plane, raster.cellsOf(1234 / 70, 77 / 30), 0, {});
    QCOMPARE(Index({spike.row, spike.column}), Index({1234, 77}));
    QCOMPARE(findExtremeCell(*tensor, plane, plane.whole(), 0, {}).row, 2999);

    const Raster sample = sampleToRaster(*tensor, plane, plane.whole(), {});
    QVERIFY(sample.sampled);
    QCOMPARE(sample.at(2, 3).low,
             values[2 * sample.request.rowsPerBucket * 2000 + 3 * sample.request.columnsPerBucket]);
  }

  void theFirstPlaneShowsMost() {
    const auto axesOf = [](const Shape& shape) {
      return std::pair(Plane::initial(shape).rowAxis.value_or(9),
                       Plane::initial(shape).columnAxis.value_or(9));
    };
    QCOMPARE(axesOf({8, 64, 32}), std::pair(size_t{1}, size_t{2}));
    QCOMPARE(axesOf({64, 32, 3, 3}), std::pair(size_t{0}, size_t{1}));
    QCOMPARE(axesOf({1, 50, 1}), std::pair(size_t{9}, size_t{1}));
    QCOMPARE(axesOf({}), std::pair(size_t{9}, size_t{9}));
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::RasterTest)
#include "raster_test.moc"
