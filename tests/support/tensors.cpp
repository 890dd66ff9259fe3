#include "tests/support/tensors.h"

#include <hwy/targets.h>
#include <algorithm>

#include "model/base/tensor/error.h"
#include "model/reading/decode/stored_tensor.h"

namespace loupe::test {

TensorInfo infoInMemory(DType dtype, Shape shape, std::string bytes) {
  TensorInfo info{.dtype = dtype, .source = makeOwnedSource(std::move(bytes))};
  info.setShape(std::move(shape));
  return info;
}

TensorPtr tensorInMemory(DType dtype, Shape shape, std::string bytes) {
  return openTensor(infoInMemory(dtype, std::move(shape), std::move(bytes)));
}

TensorPtr tensorNamed(const Checkpoint& checkpoint, std::string_view name) {
  const auto number = checkpoint.findTensor(name);
  if (!number) throw Error("no tensor {}", name);
  return openTensor(checkpoint.tensor(*number));
}

std::vector<double> allValues(const Tensor& tensor) {
  std::vector<double> values(tensor.count());
  std::ranges::transform(readExactly(tensor, wholeRegion(tensor.shape())), values.begin(), toDouble);
  return values;
}

std::string Random::bytes(size_t count) {
  std::string bytes(count, 0);
  std::ranges::generate(bytes, [&] { return static_cast<char>(engine_()); });
  return bytes;
}

std::vector<float> Random::normal(size_t count, float mean) {
  std::vector<float> values(count);
  std::ranges::generate(
      values, [this, normal = std::normal_distribution<float>(mean)]() mutable { return normal(engine_); });
  return values;
}

void forEachVectorTarget(const std::function<void(const char*)>& check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    check(hwy::TargetName(target));
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace loupe::test
