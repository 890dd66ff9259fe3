#pragma once

#include <optional>

#include "model/formats/pytorch/pickle.h"
#include "model/tensor/metadata.h"

namespace loupe {

/// A pickled value that needs no names beneath it, with its type but no key: a number, a text, a path, a
/// dtype. A text is cut to `maxBytes`.
std::optional<MetadataEntry> plainValueFrom(const pickle::Value& value, size_t maxBytes);

}  // namespace loupe
