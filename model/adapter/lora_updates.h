#pragma once

#include "model/adapter/adapter.h"

namespace loupe {

/// Adds scale x B x A to the extras, for each target whose factors fit each other.
void addUpdates(Adapter& adapter, Checkpoint& checkpoint);

}  // namespace loupe
