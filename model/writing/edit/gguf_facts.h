#pragma once

#include "model/base/tensor/checkpoint.h"

namespace loupe {

/// Empty unless it is a standard key.
std::string standardTypeOf(const Checkpoint& checkpoint, const std::string& key);
/// Those that a GGUF lacks.
std::vector<std::string> absentStandardKeys(const Checkpoint& checkpoint);

/// Which tensors of a model llama.cpp can compute with in another float dtype.
class LlamaCppNeeds {
public:
  explicit LlamaCppNeeds(const Checkpoint& source);
  /// Always true unless the source is a GGUF that names its architecture.
  bool allowsCast(const TensorInfo& tensor, DType target) const;

private:
  std::string architecture_;
  /// The matrices that are in F32 though most are not, which a converter or a quantiser has left so on
  /// purpose.
  std::set<std::string> leftInF32_;
};

/// Whether it is one of the keys that number the parts of a split GGUF.
bool isSplitKey(std::string_view key);

}  // namespace loupe
