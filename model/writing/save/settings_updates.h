#pragma once

#include "model/writing/save/save_plan.h"

namespace loupe {

/// Loaders go by the settings, so those must follow an unpacking or a cast. Adds the new texts to the plan's,
/// with a remark on each change. `neighbours` are the files beside the source's weights.
void updateSettings(SavePlan& plan, std::span<const Path> neighbours);

}  // namespace loupe
