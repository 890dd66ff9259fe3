#include "model/decode/tensor.h"

namespace loupe {

std::vector<Scalar> readExactly(const Tensor& tensor, const Region& region, const std::stop_token& stop) {
  std::vector<Scalar> values(valueCount(region));
  if (!values.empty()) tensor.reader(stop)->read(region, values);
  tensor.verifyUnchanged();
  return values;
}

}  // namespace loupe
