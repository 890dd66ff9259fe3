#include "model/answers/merge/update_fit.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/base/work/reduction.h"
#include "model/base/work/work.h"
#include "model/reading/decode/tile_reader.h"

namespace loupe {
namespace {

constexpr int64_t kFittedTileValues = 1 << 14;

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
  int64_t targeted = 0;
  int64_t unchanged = 0;
  /// Those that any merged value has as a float.
  uint32_t bits = 0;

  void merge(const Sums& other) {
    plain.sums += other.plain.sums;
    relative.sums += other.relative.sums;
    changes += other.changes;
    merged += other.merged;
    notFinite += other.notFinite;
    targeted += other.targeted;
    unchanged += other.unchanged;
    bits |= other.bits;
  }
};

std::optional<DType> narrowestFloatWith(uint32_t bits, int64_t values) {
  // A few values may be round by chance.
  constexpr int64_t kFewestValues = 256;
  constexpr int kBitsThatBf16Lacks = 16;
  constexpr int kBitsThatF16Lacks = 13;
  if (values < kFewestValues || std::countr_zero(bits) < kBitsThatF16Lacks) return std::nullopt;
  return std::countr_zero(bits) >= kBitsThatBf16Lacks ? DType::BF16 : DType::F16;
}

class TileFitter {
public:
  TileFitter(const Tensor& base, const Tensor& merged, const Tensor& update, const std::stop_token& stop)
      : readers_{{{base, stop}, {merged, stop}, {update, stop}}} {}

  Sums measure(const Region& tile) {
    const auto read = [&](size_t which) {
      return Values(readers_[which].read(tile).data(), valueCount(tile));
    };
    const Values base = read(0);
    const Values merged = read(1);
    const Values update = read(2);
    if (std::isfinite((base + merged + update).sum())) {
      Sums sums = sumsOf(base, merged, update);
      for (const double value : merged) sums.bits |= std::bit_cast<uint32_t>(static_cast<float>(value));
      return sums;
    }
    const Eigen::ArrayX<bool> isFinite = (base + merged + update).isFinite();
    Sums sums = sumsOf(isFinite.select(base, 0), isFinite.select(merged, 0), isFinite.select(update, 0));
    sums.notFinite = (!isFinite).count();
    return sums;
  }

private:
  Sums sumsOf(const auto& base, const auto& merged, const auto& update) {
    Sums sums;
    ofUpdate_ = update.square();
    ofChange_ = update * (merged - base);
    sums.plain.add(ofUpdate_, ofChange_);
    // Each value counts by 1 / (base² + update²), which favours those where rounding keeps the update.
    weights_ = (base.square() + ofUpdate_).max(std::numeric_limits<double>::min()).inverse();
    sums.relative.add(ofUpdate_ *= weights_, ofChange_ *= weights_);
    sums.changes += (merged - base).square().sum();
    sums.merged += merged.square().sum();
    sums.targeted = (update != 0).count();
    sums.unchanged = (update != 0 && merged == base).count();
    return sums;
  }

  std::array<TileReader<double>, 3> readers_;
  Eigen::ArrayXd ofUpdate_;
  Eigen::ArrayXd ofChange_;
  Eigen::ArrayXd weights_;
};

}  // namespace

UpdateFit fitUpdate(const Tensor& base, const Tensor& merged, const Tensor& update, const Work& work) {
  const auto makeFitter = [&] { return TileFitter(base, merged, update, work.stop); };
  const auto all =
      reduceTiles<Sums>(merged.tiling(kFittedTileValues), work, makeFitter, &TileFitter::measure);
  for (const Tensor* tensor : {&base, &merged, &update}) tensor->verifyUnchanged();

  const UpdateFit::Estimate plain = all.plain.estimate();
  return {.plain = plain,
          .relative = all.relative.estimate(),
          .resolution = 1 / std::sqrt(all.relative.sums[0]),
          .update = std::sqrt(all.plain.sums[0]),
          .merged = std::sqrt(all.merged),
          .leftover = std::sqrt(std::max(all.changes - plain.factor * all.plain.sums[1], 0.0)),
          .notFinite = all.notFinite,
          .count = merged.count(),
          .targeted = all.targeted,
          .unchanged = all.unchanged,
          .narrowestFloat = narrowestFloatWith(all.bits, merged.count())};
}

}  // namespace loupe
