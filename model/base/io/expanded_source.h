#pragma once

#include <functional>

#include "model/base/io/byte_source.h"

namespace loupe {

using ByteSink = std::function<void(Bytes)>;
/// Hands all its bytes to the sink, a megabyte or so at a time, or throws an Error.
using ExpandInto = std::function<void(const ByteSink&)>;

/// Bytes that `origin` holds in a form that cannot be mapped, expanded when they are viewed. Large ones go
/// to a temporary file, so that memory does not grow with their size.
std::shared_ptr<const ByteSource> makeExpandedSource(std::shared_ptr<const ByteSource> origin, int64_t size,
                                                     ExpandInto expand);

}  // namespace loupe
