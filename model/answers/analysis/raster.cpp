#include "model/answers/analysis/raster.h"

#include <algorithm>
#include <cmath>

#include "model/reading/decode/tile_reader.h"

namespace loupe {
namespace {

constexpr int64_t kTileValues = 1 << 16;
constexpr int64_t kValuesPerTask = 1 << 21;
constexpr int64_t kSamplesPerSide = 160;

Raster emptyRaster(const Raster::Request& request) {
  Raster raster{request, divideRoundingUp(request.patch.rows.count, request.rowsPerBucket),
                divideRoundingUp(request.patch.columns.count, request.columnsPerBucket)};
  raster.buckets.resize(raster.height * raster.width);
  return raster;
}

/// Cuts a patch, or a grid of buckets, into tiles that are compact in storage.
Tiling tilingOf(const Patch& patch, int64_t tileValues, const Tensor& tensor, const Plane& plane) {
  const auto strideOf = [&](std::optional<size_t> axis) { return axis ? tensor.layout().strides[*axis] : 0; };
  return {{patch.rows, patch.columns}, tileValues, {strideOf(plane.rowAxis), strideOf(plane.columnAxis)}};
}

Patch asPatch(const Region& tile) {
  return {tile[0], tile[1]};
}

/// The cells that a run of buckets covers along one side.
Range cellsUnder(const Range& buckets, const Range& cells, int64_t perBucket) {
  const int64_t skipped = buckets.start * perBucket;
  return {cells.start + skipped, std::min(buckets.count * perBucket, cells.count - skipped)};
}

/// How a tile's cells along one side fall into buckets.
struct Side {
  int64_t first;  ///< counted from the start of the raster's patch
  int64_t count;
  int64_t perBucket;
  int64_t bucketStep;  ///< in Raster::buckets

  /// Calls `visit(bucket, start, count)` for each run of the tile's cells that share a bucket.
  template <class Visit>
  void forEachBucket(const Visit& visit) const {
    for (int64_t start = 0, bucket = first / perBucket; start < count; ++bucket) {
      const int64_t end = std::min((bucket + 1) * perBucket - first, count);
      visit(bucket * bucketStep, start, end - start);
      start = end;
    }
  }
};

template <class Real>
class Reducer {
public:
  Reducer(const Tensor& tensor, const Plane& plane, Raster& raster, const std::stop_token& stop)
      : reader_(tensor, stop), plane_(plane), raster_(raster) {}

  void add(const Patch& tile) {
    const Raster::Request& request = raster_.request;
    Side outer{tile.rows.start - request.patch.rows.start, tile.rows.count, request.rowsPerBucket,
               raster_.width};
    Side inner{tile.columns.start - request.patch.columns.start, tile.columns.count, request.columnsPerBucket,
               1};
    if (plane_.isTransposed()) std::swap(outer, inner);
    const auto lines = reader_.read(plane_.regionOf(tile));
    lows_.resize(inner.count);
    highs_.resize(inner.count);
    outer.forEachBucket([&](int64_t bucket, int64_t start, int64_t count) {
      const auto band = lines.subspan(start * inner.count, count * inner.count);
      if (findColumnExtremes(band, std::span(lows_.data(), inner.count),
                             std::span(highs_.data(), inner.count)))
        return addExtremes(inner, &raster_.buckets[bucket]);
      addEach(band, inner, &raster_.buckets[bucket]);
    });
  }

private:
  void addExtremes(const Side& inner, Bucket* buckets) {
    inner.forEachBucket([&](int64_t number, int64_t start, int64_t count) {
      Bucket& bucket = buckets[number];
      bucket.low = std::min<double>(bucket.low, lows_.segment(start, count).minCoeff());
      bucket.high = std::max<double>(bucket.high, highs_.segment(start, count).maxCoeff());
    });
  }

  static void addEach(std::span<const Real> band, const Side& inner, Bucket* buckets) {
    inner.forEachBucket([&](int64_t number, int64_t start, int64_t count) {
      for (int64_t line = 0; line < std::ssize(band); line += inner.count)
        for (int64_t i = start; i < start + count; ++i) buckets[number].add(band[line + i]);
    });
  }

  TileReader<Real> reader_;
  const Plane& plane_;
  Raster& raster_;
  Eigen::Array<Real, 1, Eigen::Dynamic> lows_;
  Eigen::Array<Real, 1, Eigen::Dynamic> highs_;
};

/// Each task owns whole buckets, so no two threads write to one.
template <class Real>
void reduceInto(Raster& raster, const Tensor& tensor, const Plane& plane, const Work& work) {
  const Raster::Request& request = raster.request;
  const int64_t bucketsPerTask =
      std::max<int64_t>(kValuesPerTask / request.rowsPerBucket / request.columnsPerBucket, 1);
  const Tiling tasks =
      tilingOf({{.count = raster.height}, {.count = raster.width}}, bucketsPerTask, tensor, plane);
  parallelFor(tasks.size(), work, [&](int /*worker*/, int64_t task) {
    const Patch buckets = asPatch(tasks.tile(task));
    const Patch cells{cellsUnder(buckets.rows, request.patch.rows, request.rowsPerBucket),
                      cellsUnder(buckets.columns, request.patch.columns, request.columnsPerBucket)};
    Reducer<Real> reducer(tensor, plane, raster, work.stop);
    const Tiling tiles = tilingOf(cells, kTileValues, tensor, plane);
    for (int64_t tile = 0; tile < tiles.size(); ++tile) {
      work.throwIfStopped();
      reducer.add(asPatch(tiles.tile(tile)));
    }
  });
}

/// The row and column, within a patch, of the `position`-th value read from it.
std::pair<int64_t, int64_t> placeOf(int64_t position, const Patch& patch, const Plane& plane) {
  if (plane.isTransposed()) return {position % patch.rows.count, position / patch.rows.count};
  return {position / patch.columns.count, position % patch.columns.count};
}

}  // namespace

void Bucket::add(double value) {
  if (std::isfinite(value)) {
    low = std::min(low, value);
    high = std::max(high, value);
  } else if (std::isnan(value)) {
    nan = true;
  } else {
    (value > 0 ? plusInfinity : minusInfinity) = true;
  }
}

Patch Raster::cellsOf(int64_t y, int64_t x) const {
  return {cellsUnder({.start = y}, request.patch.rows, request.rowsPerBucket),
          cellsUnder({.start = x}, request.patch.columns, request.columnsPerBucket)};
}

Raster reduceToRaster(const Tensor& tensor, const Plane& plane, const Raster::Request& request,
                      const Work& work) {
  Raster raster = emptyRaster(request);
  const auto reduce = tensor.layout().fitsFloat ? reduceInto<float> : reduceInto<double>;
  reduce(raster, tensor, plane, work);
  tensor.verifyUnchanged();
  return raster;
}

Raster sampleToRaster(const Tensor& tensor, const Plane& plane, const Patch& patch, const Work& work) {
  Raster raster = emptyRaster({patch, divideRoundingUp(patch.rows.count, kSamplesPerSide),
                               divideRoundingUp(patch.columns.count, kSamplesPerSide)});
  raster.sampled = true;
  const Patch samples{{patch.rows.start, raster.height, raster.request.rowsPerBucket},
                      {patch.columns.start, raster.width, raster.request.columnsPerBucket}};
  TileReader<double> reader(tensor, work.stop);
  const auto values = reader.read(plane.regionOf(samples));
  for (int64_t position = 0; position < std::ssize(values); ++position) {
    const auto [y, x] = placeOf(position, samples, plane);
    raster.buckets[y * raster.width + x].add(values[position]);
  }
  tensor.verifyUnchanged();
  return raster;
}

Cell findExtremeCell(const Tensor& tensor, const Plane& plane, const Patch& patch, double centre,
                     const Work& work) {
  const auto extremity = [&](double value) {
    return std::tuple(std::isnan(value), std::isinf(value),
                      std::isfinite(value) ? std::abs(value - centre) : 0);
  };
  TileReader<double> reader(tensor, work.stop);
  const Tiling tiles = tilingOf(patch, kTileValues, tensor, plane);
  Cell cell{patch.rows.start, patch.columns.start};
  double mostExtreme = centre;
  for (int64_t number = 0; number < tiles.size(); ++number) {
    work.throwIfStopped();
    const Patch tile = asPatch(tiles.tile(number));
    const auto values = reader.read(plane.regionOf(tile));
    const auto found = std::ranges::max_element(values, {}, extremity);
    if (extremity(*found) <= extremity(mostExtreme)) continue;
    mostExtreme = *found;
    const auto [row, column] = placeOf(found - values.begin(), tile, plane);
    cell = {tile.rows.at(row), tile.columns.at(column)};
  }
  cell.value =
      readExactly(tensor, plane.regionOf({{.start = cell.row}, {.start = cell.column}}), work.stop).front();
  return cell;
}

CellValues::CellValues(const Tensor& tensor, const Plane& plane, const Patch& patch,
                       const std::stop_token& stop)
    : patch_(patch),
      transposed_(plane.isTransposed()),
      values_(readExactly(tensor, plane.regionOf(patch), stop)) {}

const Scalar* CellValues::find(int64_t row, int64_t column) const {
  row -= patch_.rows.start;
  column -= patch_.columns.start;
  if (row < 0 || row >= patch_.rows.count || column < 0 || column >= patch_.columns.count) return nullptr;
  return &values_[transposed_ ? column * patch_.rows.count + row : row * patch_.columns.count + column];
}

}  // namespace loupe
