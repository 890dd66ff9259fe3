#pragma once

#include "model/json/json_writer.h"
#include "model/tensor/metadata.h"

namespace loupe {

/// Arrays are cut to `mostItems`, at every level.
void writeMetadataValue(JsonWriter& json, const MetadataValue& value, int64_t mostItems);

}  // namespace loupe
