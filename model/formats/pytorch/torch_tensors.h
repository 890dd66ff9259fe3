#pragma once

#include "model/formats/pytorch/torch_storage.h"
#include "model/tensor/tensor_info.h"

namespace loupe {

/// The nameless tensor that PyTorch would rebuild from an object, if the object is a dense tensor or a
/// storage.
std::optional<TensorInfo> torchTensorFrom(const pickle::Object& object, const PickleContext& context);

}  // namespace loupe
