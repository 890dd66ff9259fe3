#include "model/decode/tensor.h"

namespace loupe {

std::vector<size_t> Tensor::axesInStorageOrder() const {
  std::vector<size_t> axes = axesByStride(layout_.strides);
  std::erase_if(axes, [&](size_t axis) { return layout_.shape[axis] <= 1; });
  return axes;
}

std::vector<Scalar> readExactly(const Tensor& tensor, const Region& region, const std::stop_token& stop) {
  std::vector<Scalar> values(valueCount(region));
  if (!values.empty()) tensor.reader(stop)->read(region, values);
  tensor.verifyUnchanged();
  return values;
}

}  // namespace loupe
