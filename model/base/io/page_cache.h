#pragma once

#include "model/base/io/file.h"

/// The system's cache of a file's pages.
namespace loupe {

/// Asks the system to forget them. It keeps those that are mapped anywhere, or not yet written out.
void dropFromPageCache(const File& file);

/// How many bytes of the ranges are in the cache. Nothing if the system will not say: only Linux does, and
/// only to those who own the file or may write to it.
std::optional<int64_t> cachedBytesOf(const File& file, std::span<const ByteRange> ranges,
                                     const std::stop_token& stop = {});

}  // namespace loupe
