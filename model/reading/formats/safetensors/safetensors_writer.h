#pragma once

#include "model/base/tensor/checkpoint.h"

namespace loupe {

/// Whether the safetensors library has the dtype.
bool isSafetensorsDType(DType dtype);
/// As the library orders them: the widest dtypes first, which aligns every tensor with no padding.
void sortAsSafetensors(TensorList& tensors);

/// A tensor's part of a header.
std::string safetensorsEntry(const TensorInfo& tensor, int64_t offset);
/// With its length and padding. The tensors' data must follow in this order.
std::string safetensorsHeader(std::span<const MetadataEntry> metadata, const TensorList& tensors);
/// The text of an index, as transformers writes it, for shards with these names and tensors.
std::string safetensorsIndex(const std::vector<std::pair<std::string, TensorList>>& shards);

}  // namespace loupe
