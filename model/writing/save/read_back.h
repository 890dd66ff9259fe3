#pragma once

#include "model/writing/save/save_plan.h"

namespace loupe {

/// Opens the files of a plan in a folder as any model is opened, and throws an Error unless they hold what
/// was asked, with no new error.
void readBack(const SavePlan& plan, const Path& folder, const Work& work);

}  // namespace loupe
