#pragma once

#include "model/base/tensor/checkpoint.h"

namespace loupe {

/// A stretch of a file that has one use.
struct ByteRun {
  enum class Use : uint8_t {
    Header,  ///< in PyTorch, all that is no mapped storage: the pickle, zip records and deflated entries
    Tensor,
    Padding,
    Gap,
    Overlap,
    Missing,  ///< past the end of a truncated file
  };

  Use use;
  int file;
  int64_t start;
  int64_t end;
  std::optional<TensorId> tensor;
};

/// Runs that cover each file once, in order.
std::vector<ByteRun> byteLayoutOf(const Checkpoint& checkpoint);

}  // namespace loupe
