#pragma once

#include "model/base/io/repository.h"

namespace loupe {

/// Takes from the copy's group, and from all others, each permission that the original denies them. A folder
/// that they cannot enter denies them everything. An original that is not on this machine denies nothing.
void makeAsPrivateAs(const Path& copy, const Path& original);

/// Whether someone who cannot enter the `original` folder can enter this one.
bool isMoreOpenThan(const Path& folder, const Path& original);

}  // namespace loupe
