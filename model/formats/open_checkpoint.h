#pragma once

#include <string>

#include "model/io/file_watch.h"
#include "model/tensor/checkpoint.h"
#include "model/work/work.h"

namespace loupe {

/// Reads the headers of the model that `path` names: a file, any shard of a set, an index, or a folder with
/// one model. Damage becomes findings; an Error means that there is nothing to list. It does not repeat the
/// path. Each shard is added to the watch, even if it is absent.
Checkpoint openCheckpoint(const std::string& path, const Work& work = {},
                          const Repository& repository = localFiles(), FileWatch* watch = nullptr);

/// Throws FileChanged if any of the files is no longer the one that was opened.
void verifyUnchanged(const Checkpoint& checkpoint);

}  // namespace loupe
