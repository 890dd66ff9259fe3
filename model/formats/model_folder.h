#pragma once

#include <string>
#include <vector>

#include "model/io/repository.h"

namespace loupe {

/// One path for each model in a folder and its subfolders, or `path` itself if it is no folder or a
/// folder of tensors. Throws an Error for a folder with none.
std::vector<std::string> findModels(const std::string& path, const Repository& repository = localFiles());

/// Of one of those, by its files' names alone.
int64_t bytesOfModel(const Path& model, const Repository& repository);

/// The files in a folder and its subfolders that may hold tensors, in natural order within each folder.
std::vector<Path> findTensorFiles(const Path& folder, const Repository& repository);

}  // namespace loupe
