#pragma once

#include "model/io/repository.h"

namespace loupe {

/// `below` the folder that the variable names, if it is set.
std::optional<Path> folderIn(const char* variable, const char* below = "");

/// As huggingface_hub finds them. Nothing if there is not even a home.
std::optional<Path> huggingFaceHome();
std::optional<Path> huggingFaceCache();

}  // namespace loupe
