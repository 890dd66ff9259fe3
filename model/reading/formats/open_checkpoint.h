#pragma once

#include <string>

#include "model/base/io/file_watch.h"
#include "model/base/tensor/checkpoint.h"
#include "model/base/work/work.h"

namespace loupe {

/// Reads the headers for `openModel`. An Error does not repeat the path. Each shard is added to the watch,
/// even if it is absent.
Checkpoint openCheckpoint(const std::string& path, const Work& work = {},
                          const Repository& repository = localFiles(), FileWatch* watch = nullptr);

/// Throws FileChanged if any of the files is no longer the one that was opened.
void verifyUnchanged(const Checkpoint& checkpoint);

}  // namespace loupe
