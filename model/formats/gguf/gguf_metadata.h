#pragma once

#include "model/formats/gguf/gguf_cursor.h"
#include "model/tensor/checkpoint.h"

namespace loupe {

/// Reads `count` key/value pairs.
void readGgufMetadata(GgufCursor& cursor, uint64_t count, Checkpoint& checkpoint);

}  // namespace loupe
