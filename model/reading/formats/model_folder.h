#pragma once

#include <string>
#include <vector>

#include "model/base/io/repository.h"

namespace loupe {

/// One path for each model in a folder and its subfolders, or `path` itself if it is no folder or a
/// folder of tensors. Throws an Error for a folder with none.
std::vector<std::string> findModels(const std::string& path, const Repository& repository = localFiles());

/// Such as optimizer.pt.
bool isTrainerState(const Path& file);
/// Whether a file is one of GGUF, safetensors or PyTorch: by its name where that tells, and otherwise by its
/// content.
bool holdsWeights(const Repository& repository, const Path& file);

/// Of one of the models that `findModels` gives, by its files' names alone.
int64_t bytesOfModel(const Path& model, const Repository& repository);

/// The files in a folder and its subfolders that may hold tensors, in natural order within each folder.
std::vector<Path> findTensorFiles(const Path& folder, const Repository& repository);

}  // namespace loupe
