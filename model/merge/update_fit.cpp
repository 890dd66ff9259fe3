#include "model/merge/update_fit.h"

#include <cmath>

#include "model/decode/tile_reader.h"

namespace loupe {
namespace {

constexpr int64_t kTileValues = 1 << 14;
constexpr int64_t kLeastTilesPerChunk = 64;
constexpr int64_t kMostChunks = 4096;

using Values = Eigen::Map<const Eigen::ArrayXd>;

/// With u the update, d the change and v = weight x u: the sums of v u, v d, (v u)², v u v d and (v d)².
struct Regression {
  Eigen::Array<double, 5, 1> sums = decltype(sums)::Zero();

  void add(const Eigen::ArrayXd& vu, const Eigen::ArrayXd& vd) {
    sums += decltype(sums)(vu.sum(), vd.sum(), vu.square().sum(), (vu * vd).sum(), vd.square().sum());
  }

  UpdateFit::Estimate estimate() const {
    if (sums[0] == 0) return {0, INFINITY};
    const double factor = sums[1] / sums[0];
    const double scatter = sums[4] - 2 * factor * sums[3] + factor * factor * sums[2];
    return {factor, std::sqrt(std::max(scatter, 0.0)) / sums[0]};
  }
};

struct Sums {
  Regression plain;
  Regression relative;
  double changes = 0;
  double merged = 0;
  int64_t notFinite = 0;

  void merge(const Sums& other) {
    plain.sums += other.plain.sums;
    relative.sums += other.relative.sums;
    changes += other.changes;
    merged += other.merged;
    notFinite += other.notFinite;
  }
};

class TileFitter {
public:
  TileFitter(const Tensor& base, const Tensor& merged, const Tensor& update, const std::stop_token& stop)
      : readers_{{{base, stop}, {merged, stop}, {update, stop}}} {}

  void add(const Region& tile, Sums& sums) {
    const auto read = [&](size_t which) {
      return Values(readers_[which].read(tile).data(), valueCount(tile));
    };
    const Values base = read(0);
    const Values merged = read(1);
    const Values update = read(2);
    if (std::isfinite((base + merged + update).sum())) return add(base, merged, update, sums);
    const Eigen::ArrayX<bool> isFinite = (base + merged + update).isFinite();
    sums.notFinite += (!isFinite).count();
    add(isFinite.select(base, 0), isFinite.select(merged, 0), isFinite.select(update, 0), sums);
  }

private:
  void add(const auto& base, const auto& merged, const auto& update, Sums& sums) {
    ofUpdate_ = update.square();
    ofChange_ = update * (merged - base);
    sums.plain.add(ofUpdate_, ofChange_);
    weights_ = (base.square() + ofUpdate_).max(std::numeric_limits<double>::min()).inverse();
    sums.relative.add(ofUpdate_ *= weights_, ofChange_ *= weights_);
    sums.changes += (merged - base).square().sum();
    sums.merged += merged.square().sum();
  }

  std::array<TileReader<double>, 3> readers_;
  Eigen::ArrayXd ofUpdate_;
  Eigen::ArrayXd ofChange_;
  Eigen::ArrayXd weights_;
};

}  // namespace

UpdateFit fitUpdate(const Tensor& base, const Tensor& merged, const Tensor& update, const Work& work) {
  const Tiling tiling(wholeRegion(base.shape()), kTileValues, merged.layout().strides);
  const int64_t perChunk = std::max(kLeastTilesPerChunk, divideRoundingUp(tiling.size(), kMostChunks));
  std::vector<Sums> chunks(divideRoundingUp(tiling.size(), perChunk));
  parallelFor(std::ssize(chunks), work, [&](int /*worker*/, int64_t chunk) {
    TileFitter fitter(base, merged, update, work.stop);
    for (int64_t tile = chunk * perChunk; tile < std::min((chunk + 1) * perChunk, tiling.size()); ++tile) {
      work.throwIfStopped();
      fitter.add(tiling.tile(tile), chunks[chunk]);
    }
  });
  for (const Tensor* tensor : {&base, &merged, &update}) tensor->verifyUnchanged();

  Sums all;
  for (const Sums& chunk : chunks) all.merge(chunk);
  const UpdateFit::Estimate plain = all.plain.estimate();
  return {.plain = plain,
          .relative = all.relative.estimate(),
          .resolution = 1 / std::sqrt(all.relative.sums[0]),
          .update = std::sqrt(all.plain.sums[0]),
          .merged = std::sqrt(all.merged),
          .leftover = std::sqrt(std::max(all.changes - plain.factor * all.plain.sums[1], 0.0)),
          .notFinite = all.notFinite};
}

}  // namespace loupe
