#pragma once

#include <optional>

#include "model/base/tensor/checkpoint.h"
#include "model/base/tensor/metadata.h"
#include "model/base/tensor/tensor_info.h"
#include "model/reading/formats/pytorch/pickle.h"
#include "model/reading/formats/pytorch/torch_storage.h"

namespace loupe {

/// Lists every tensor and plain value that can be reached from `root`, named by the keys, indexes and
/// attributes that lead to it, after `prefix`.
void listPickledObjects(const pickle::Value& root, std::string_view prefix, const PickleContext& context,
                        Checkpoint& checkpoint);

/// Warns of each global in the checkpoint's pickles that is known to run commands or code, and notes the
/// others that are not torch's own.
void judgePickleGlobals(Checkpoint& checkpoint);

/// A pickled value that needs no names beneath it, with its type but no key: a number, a text, a path, a
/// dtype. A text is cut to `maxBytes`.
std::optional<MetadataEntry> plainValueFrom(const pickle::Value& value, size_t maxBytes);

/// The nameless tensor for a pickled NumPy array of numbers. Its data stays inside the pickle.
std::optional<TensorInfo> numpyArrayFrom(const pickle::Object& object, const PickleContext& context);

/// The value of a pickled NumPy scalar, with its type but no key.
std::optional<MetadataEntry> numpyScalarFrom(const pickle::Object& object);

/// The list inside a pickled NumPy array of Python objects.
const pickle::Value* numpyObjectsIn(const pickle::Object& object);

/// The nameless tensor that PyTorch would rebuild from an object, if the object is a dense tensor or a
/// storage.
std::optional<TensorInfo> torchTensorFrom(const pickle::Object& object, const PickleContext& context);

}  // namespace loupe
