#include "model/reading/decode/tensor.h"

#include <utility>

#include "model/base/tensor/error.h"

namespace loupe {
namespace {

class ComputedTensor final : public Tensor {
public:
  ComputedTensor(Layout layout, std::vector<TensorPtr> sources, MakeReader make)
      : Tensor(std::move(layout)), sources_(std::move(sources)), make_(std::move(make)) {}

  void verifyUnchanged() const override {
    for (const TensorPtr& source : sources_) source->verifyUnchanged();
  }
  int64_t missingBytes() const override { return missingBytesOf(sources_); }

private:
  std::unique_ptr<Reader> makeReader(const std::stop_token& stop) const override { return make_(stop); }

  std::vector<TensorPtr> sources_;
  MakeReader make_;
};

}  // namespace

TensorPtr computedTensor(Tensor::Layout layout, std::vector<TensorPtr> sources, MakeReader make) {
  layout.elementType.reset();
  return std::make_shared<ComputedTensor>(std::move(layout), std::move(sources), std::move(make));
}

const Region& Tensor::Reader::checked(const Region& region, size_t room) const {
  expect(liesWithin(region, *shape_), "a region within the tensor");
  expect(std::cmp_equal(room, valueCount(region)), "room for just the region's values");
  return region;  // NOLINT(bugprone-return-const-ref-from-parameter): it is only passed straight on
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

int64_t missingBytesOf(std::span<const TensorPtr> tensors) {
  int64_t missing = 0;
  for (const TensorPtr& tensor : tensors) missing += tensor->missingBytes();
  return missing;
}

std::vector<Scalar> readExactly(const Tensor& tensor, const Region& region, const std::stop_token& stop) {
  std::vector<Scalar> values(valueCount(region));
  if (!values.empty()) tensor.reader(stop)->read(region, values);
  tensor.verifyUnchanged();
  return values;
}

}  // namespace loupe
