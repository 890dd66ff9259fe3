#pragma once

#include <string>

#include "model/io/file.h"
#include "model/tensor/checkpoint.h"
#include "model/work/work.h"

namespace loupe {

/// Reads the headers of the model that `path` names: a file, any shard of a set, an index, or a folder with
/// one model. Damage becomes findings; an Error means that there is nothing to list. It does not repeat the
/// path.
Checkpoint openCheckpoint(const std::string& path, const Work& work = {}, Io headerIo = Io::Mapped);

/// Throws FileChanged if any of the files is no longer the one that was opened.
void verifyUnchanged(const Checkpoint& checkpoint);

}  // namespace loupe
