#pragma once

#include "model/base/io/repository.h"

namespace loupe {

/// Takes from the copy's group, and from all others, each permission that the original denies them. A folder
/// that they cannot enter denies them everything. An original that is not on this machine denies nothing.
void makeAsPrivateAs(const Path& copy, const Path& original);

/// Takes from the copy what any folder around the original denies, unless the copy's `destination` lies
/// within that folder or is as closed itself.
void makeAsPrivateAsFoldersOf(const Path& copy, const Path& destination, const Path& original);

/// Gives a file the permissions of the one that it will replace, and its owner where the system allows that.
void takeOverPermissions(const Path& file, const Path& replaced);

/// For this user alone. Returns whether that could be done.
bool makeFolderPrivate(const Path& folder);

/// Keeps others out of a folder whose files will be moved elsewhere. Returns what `reopenFolder` needs.
uint32_t closeFolderForNow(const Path& folder);
void reopenFolder(const Path& folder, uint32_t permissions);

}  // namespace loupe
