#pragma once

#include <vector>

#include "model/reading/decode/tensor.h"

/// Makes a tensor of a function that fills a region from other tensors.
namespace loupe {

using Readers = std::vector<std::unique_ptr<Tensor::Reader>>;

/// `Compute` is called with the sources' readers, a region and a span of any of the three value types.
template <class Compute>
class DerivedReader final : public GenericReader<DerivedReader<Compute>> {
public:
  DerivedReader(const std::vector<TensorPtr>& sources, const Compute& compute, const std::stop_token& stop)
      : compute_(compute) {
    for (const TensorPtr& source : sources) readers_.push_back(source->reader(stop));
  }

  template <class Out>
  void readAs(const Region& region, std::span<Out> out) {
    compute_(readers_, region, out);
  }

private:
  const Compute& compute_;
  Readers readers_;
};

template <class Compute>
TensorPtr derive(const Tensor::Layout& layout, const std::vector<TensorPtr>& sources,
                 const Compute& compute) {
  return computedTensor(layout, sources, [=](const std::stop_token& stop) {
    return std::make_unique<DerivedReader<Compute>>(sources, compute, stop);
  });
}

template <class Value>
std::vector<Value> readAll(Tensor::Reader& reader, const Region& region) {
  std::vector<Value> values(valueCount(region));
  reader.read(region, values);
  return values;
}

}  // namespace loupe
