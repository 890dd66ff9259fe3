#include "model/answers/mix/products.h"

#include <algorithm>

#include "model/base/work/reduction.h"

namespace loupe {
namespace {

/// The tiles of three models stay in the first-level cache together.
constexpr int64_t kMixTileValues = 1 << 11;

template <class Real>
class TileMultiplier {
public:
  TileMultiplier(std::span<const TensorPtr> tensors, const Work& work)
      : storage_(tensors.size() * kMixTileValues + kProductUnit) {
    for (const TensorPtr& tensor : tensors) readers_.push_back(tensor->reader(work.stop));
  }

  MixProducts multiply(const Region& tile) {
    constexpr size_t kCacheLine = 64;
    const size_t count = readers_.size();
    const int64_t values = valueCount(tile);
    const int64_t length = roundedUp(values, int64_t{kProductUnit});
    Real* vectors =
        storage_.data() + -reinterpret_cast<uintptr_t>(storage_.data()) % kCacheLine / sizeof(Real);
    for (size_t number = 0; number < count; ++number) {
      const std::span<Real> vector(vectors + number * length, length);
      readers_[number]->read(tile, vector.first(values));
      std::ranges::fill(vector.subspan(values), 0);
    }
    MixProducts products{std::vector<double>(count * count), values};
    addMixProducts(vectors, count, length, products.sums.data());
    return products;
  }

private:
  std::vector<std::unique_ptr<Tensor::Reader>> readers_;
  std::vector<Real> storage_;
};

template <class Real>
MixProducts productsIn(std::span<const TensorPtr> tensors, const Work& work) {
  return reduceTiles<MixProducts>(
      tensors.back()->tiling(kMixTileValues), work, [&] { return TileMultiplier<Real>(tensors, work); },
      &TileMultiplier<Real>::multiply);
}

}  // namespace

void MixProducts::merge(const MixProducts& other) {
  sums.resize(std::max(sums.size(), other.sums.size()));
  std::ranges::transform(other.sums, sums, sums.begin(), std::plus());
  values += other.values;
}

MixProducts productsOf(std::span<const TensorPtr> tensors, Precision precision, const Work& work) {
  MixProducts products =
      precision == Precision::Floats ? productsIn<float>(tensors, work) : productsIn<double>(tensors, work);
  for (const TensorPtr& tensor : tensors) tensor->verifyUnchanged();
  return products;
}

}  // namespace loupe
