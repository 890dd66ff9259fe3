#pragma once

#include <string>

#include "model/io/file_watch.h"
#include "model/tensor/checkpoint.h"
#include "model/work/work.h"

namespace loupe {

/// Reads the headers for `openModel`. An Error does not repeat the path. Each shard is added to the watch,
/// even if it is absent.
Checkpoint openCheckpoint(const std::string& path, const Work& work = {},
                          const Repository& repository = localFiles(), FileWatch* watch = nullptr);

/// Throws FileChanged if any of the files is no longer the one that was opened.
void verifyUnchanged(const Checkpoint& checkpoint);

}  // namespace loupe
