#pragma once

#include <algorithm>

#include "model/base/tensor/checkpoint.h"

namespace loupe::onnx {

/// Its texts point into the file.
struct Node {
  std::string_view name;
  std::string_view operation;
  std::vector<std::string_view> inputs;
  std::string_view output;
  std::vector<std::pair<std::string_view, int64_t>> integers;
  /// The modules that it ran in, as PyTorch's newer exporter lists them.
  std::string_view scopes;

  /// Empty if there is none.
  std::string_view input(size_t position) const { return position < inputs.size() ? inputs[position] : ""; }
  int64_t integer(std::string_view attribute, int64_t absent) const {
    const auto found = std::ranges::find(integers, attribute, &std::pair<std::string_view, int64_t>::first);
    return found == integers.end() ? absent : found->second;
  }
};

/// Gives each tensor its `graphUse`, and to a weight that the exporter renamed the name of its module. The
/// nodes are those of all graphs.
void interpretGraph(std::span<const Node> nodes, std::vector<TensorInfo>& tensors);

}  // namespace loupe::onnx
