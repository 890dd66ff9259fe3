#pragma once

#include <random>

#include "model/base/tensor/checkpoint.h"
#include "model/reading/decode/tensor.h"

namespace loupe::test {

TensorInfo infoInMemory(DType dtype, Shape shape, std::string bytes);
TensorPtr tensorInMemory(DType dtype, Shape shape, std::string bytes);
/// Throws an Error if there is none of that name.
TensorPtr tensorNamed(const Checkpoint& checkpoint, std::string_view name);
std::vector<double> allValues(const Tensor& tensor);

/// The same numbers in every run.
class Random {
public:
  int64_t between(int64_t low, int64_t high) { return std::uniform_int_distribution(low, high)(engine_); }
  std::string bytes(size_t count);
  std::vector<float> normal(size_t count, float mean = 0);

private:
  std::mt19937_64 engine_{2024};
};

/// Calls `check` once with each vector target that this processor has, the plain one last.
void forEachVectorTarget(const std::function<void(const char* name)>& check);

}  // namespace loupe::test
