#pragma once

#include "model/base/io/repository.h"

/// How folders on this machine lie to each other, under any name or link.
namespace loupe {

bool isSameFolder(const Path& a, const Path& b);
/// Whether it is that folder, or lies at any depth below it. `inner` need not exist yet.
bool liesWithin(const Path& inner, const Path& folder);
/// The folder itself and each one above it, with every link followed.
std::vector<Path> foldersUpFrom(const Path& folder);

}  // namespace loupe
