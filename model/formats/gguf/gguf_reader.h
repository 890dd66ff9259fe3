#pragma once

#include "model/formats/format.h"

namespace loupe {

bool isGguf(Bytes file);
void readGguf(const SourceFilePtr& file, Checkpoint& checkpoint);

}  // namespace loupe
