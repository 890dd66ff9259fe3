#pragma once

#include "model/writing/save/save_plan.h"

namespace loupe {

/// Throws an Error if the copy's findings have an error that its source had not, and that no edit asked for.
void refuseNewErrors(const SavePlan& plan, std::span<const Finding> ofCopy);

/// The same for the copy as it is planned, so that a dry run tells, and so that nothing is written in vain.
/// It remarks on the faults that it lets pass.
void checkPlannedHeaders(SavePlan& plan);

/// A loader takes a copy that brings no config.json with the one that stays in its folder. Throws an Error if
/// the two do not fit. The plan must know its older files.
void refuseMisfitWithStayingConfig(const SavePlan& plan);

}  // namespace loupe
