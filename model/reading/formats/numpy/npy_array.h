#pragma once

#include "model/base/io/byte_source.h"
#include "model/base/tensor/tensor_info.h"

namespace loupe {

/// The type name of an array whose data is a pickle.
inline constexpr std::string_view kNumpyObjects = "object";

/// How many bytes come before the data, as the first twelve tell.
int64_t npyHeaderSize(Bytes start);

/// Describes the array of a .npy file from the bytes at its start. The result has no name or source, and its
/// `sourceOffset` counts from that start. Throws an Error if the header cannot be read.
TensorInfo readNpyHeader(Bytes start);

}  // namespace loupe
