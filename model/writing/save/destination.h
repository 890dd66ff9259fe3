#pragma once

#include "model/writing/save/save_plan.h"

namespace loupe {

/// Settles which files the plan replaces or removes. Throws an Error if that would harm a source or another
/// model, or if the options do not allow it.
void claimDestination(SavePlan& plan);

/// Those files, as far as they are still there. Throws an Error if others have come in the way.
std::vector<Path> olderOutputNow(const SavePlan& plan);

void requireFreeSpace(const SavePlan& plan);
/// Throws FileChanged unless all that the plan reads is as it was opened.
void verifySourcesUnchanged(const SavePlan& plan);

}  // namespace loupe
