#pragma once

#include <functional>

#include "model/io/byte_source.h"

namespace loupe {

using ByteSink = std::function<void(Bytes)>;
/// Hands all its bytes to the sink, a megabyte or so at a time, or throws an Error.
using UnpackInto = std::function<void(const ByteSink&)>;

/// Bytes that `origin` holds in a form that cannot be mapped, unpacked when they are loaded. Large ones go
/// to a temporary file, so that memory does not grow with their size.
std::shared_ptr<const ByteSource> makeUnpackedSource(std::shared_ptr<const ByteSource> origin, int64_t size,
                                                     UnpackInto unpack);

}  // namespace loupe
