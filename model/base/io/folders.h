#pragma once

#include "model/base/io/file_system.h"

/// Folders on this machine, under any name or link.
namespace loupe {

/// With those on the way to it. One that is there already is no failure.
std::error_code makeFolders(const Path& path);
bool isEmptyFolder(const Path& path);

bool isSameFolder(const Path& a, const Path& b);
/// Whether it is that folder, or lies at any depth below it. `inner` need not exist yet.
bool liesWithin(const Path& inner, const Path& folder);
/// The folder itself and each one above it, with every link followed.
std::vector<Path> foldersUpFrom(const Path& folder);

}  // namespace loupe
