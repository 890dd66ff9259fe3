#pragma once

#include "model/save/save_plan.h"

namespace loupe {

/// The files that a save replaces or removes, the one that opens them first. Throws an Error if one is a
/// source, or if the options do not allow it.
std::vector<Path> olderOutputOf(const SavePlan& plan);
/// The same, and throws an Error if a source has changed or the disk lacks the room.
void checkDestination(const SavePlan& plan);

/// Throws FileChanged unless all that the plan reads is as it was opened.
void verifySourcesUnchanged(const SavePlan& plan);

}  // namespace loupe
