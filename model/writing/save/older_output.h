#pragma once

#include "model/writing/save/save_plan.h"

/// Which of the files in a save's folder belong to the model that it replaces, and which to others.
namespace loupe {

/// The files that the save replaces or removes, an index first. Throws an Error if it would have to take a
/// file from a model that stays, or would be overruled by one.
std::vector<Path> findOlderOutput(const SavePlan& plan);

/// In a folder whose side files are not the save's to replace, it need not write those that are there
/// already, and does not write its papers over others.
void spareFilesOfOthers(SavePlan& plan);

/// Says so where a model that stays in the folder will no longer load as it did.
void remarkOnNeighbours(SavePlan& plan);

}  // namespace loupe
