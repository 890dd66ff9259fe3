#pragma once

#include "model/base/io/file_watch.h"
#include "model/base/tensor/checkpoint.h"
#include "model/base/work/work.h"

namespace loupe {

/// Asks a server that lists no folders for each usual side file, and watches those that it has. If it fails
/// to answer, the checkpoint gets a note.
void findUnlistedSideFiles(Checkpoint& stored, const Repository& repository, FileWatch& watch,
                           const Work& work);

}  // namespace loupe
