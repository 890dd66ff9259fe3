#pragma once

#include "model/formats/pytorch/torch_storage.h"
#include "model/tensor/metadata.h"
#include "model/tensor/tensor_info.h"

namespace loupe {

/// The nameless tensor for a pickled NumPy array of numbers. Its data stays inside the pickle.
std::optional<TensorInfo> numpyArrayFrom(const pickle::Object& object, const PickleContext& context);

/// The value of a pickled NumPy scalar, with its type but no key.
std::optional<MetadataEntry> numpyScalarFrom(const pickle::Object& object);

/// The list inside a pickled NumPy array of Python objects.
const pickle::Value* numpyObjectsIn(const pickle::Object& object);

}  // namespace loupe
