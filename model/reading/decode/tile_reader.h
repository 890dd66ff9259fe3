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
    if (tile_.size() < count) tile_.resize(count);
    const std::span<Real> values(tile_.data(), count);
    reader_->read(region, values);
    return values;
  }

  Tensor::Reader& source() { return *reader_; }

private:
  std::unique_ptr<Tensor::Reader> reader_;
  Array tile_;
};

}  // namespace loupe
