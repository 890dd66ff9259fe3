#pragma once

#include "model/reading/formats/format.h"

namespace loupe {

/// One checkpoint from a folder of arrays, or of other files that hold one tensor each.
Checkpoint openFolderOfTensors(const Path& folder, const FurtherFiles& further);

}  // namespace loupe
