#pragma once

#include <Eigen/Core>

#include "model/reading/decode/tensor.h"

namespace loupe {

/// Decodes one region after another into the same Eigen array, which so stays in the processor's cache.
template <class Real>
class TileReader {
public:
  using Array = Eigen::Array<Real, Eigen::Dynamic, 1>;

  TileReader(const Tensor& tensor, const std::stop_token& stop) : reader_(tensor.reader(stop)) {}

  /// The values in row-major order, until the next call.
  std::span<const Real> read(const Region& region) {
    const int64_t count = valueCount(region);
    if (tile_.size() < count + kSlack) tile_.resize(count + kSlack);
    const std::span<Real> values(
        tile_.data() + -reinterpret_cast<uintptr_t>(tile_.data()) % kCacheLine / sizeof(Real), count);
    reader_->read(region, values);
    return values;
  }

  Tensor::Reader& source() { return *reader_; }

private:
  /// Eigen aligns for the oldest processors only, and a wide vector that straddles two cache lines is slow.
  static constexpr size_t kCacheLine = 64;
  static constexpr int64_t kSlack = kCacheLine / sizeof(Real);
  std::unique_ptr<Tensor::Reader> reader_;
  Array tile_;
};

}  // namespace loupe
