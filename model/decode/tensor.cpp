#include "model/decode/tensor.h"

#include <utility>

#include "model/tensor/expect.h"

namespace loupe {

const Region& Tensor::Reader::checked(const Region& region, size_t room) const {
  expect(liesWithin(region, *shape_), "a region within the tensor");
  expect(std::cmp_equal(room, valueCount(region)), "room for just the region's values");
  return region;
}

std::unique_ptr<Tensor::Reader> Tensor::reader(const std::stop_token& stop) const {
  std::unique_ptr<Reader> made = makeReader(stop);
  made->shape_ = &shape();
  return made;
}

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
