#pragma once

#include "model/formats/format.h"

namespace loupe {

bool isSafetensors(Bytes file);
void readSafetensors(const SourceFilePtr& file, Checkpoint& checkpoint);

}  // namespace loupe
