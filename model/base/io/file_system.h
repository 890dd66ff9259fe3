#pragma once

#include <functional>
#include <system_error>

#include "model/base/io/file_stamp.h"

/// The names on this machine's disks.
namespace loupe {

/// From the root. Links stay as they are.
Path absolutePath(const Path& path);
/// From the root, with every link followed as far as the path exists. Empty if that fails.
Path resolvedPath(const Path& path);
/// Nothing if it is no link.
std::optional<Path> targetOfLink(const Path& path);

/// Hands on a folder's names, hidden ones too, for as long as `takesMore` says so. What cannot be read has
/// none.
void forEachNameIn(const Path& folder, const std::function<bool(std::string)>& takesMore);

/// Makes that one folder. If anything has its name, the failure is `file_exists`.
std::error_code makeFolder(const Path& path);
/// A file that has the new name is replaced in one step. A folder with anything in it is not.
std::error_code moveEntry(const Path& from, const Path& to);
/// A file, a link or an empty folder. Returns whether it went.
bool removeEntry(const Path& path);
/// With all that it holds, as far as that can be done. Links are not followed.
void removeTree(const Path& path);
/// Returns once the folder's names are on the disk, where the file system can say so.
void syncFolder(const Path& folder);

/// What a file takes on its disk, without its holes. 0 if it is not there.
int64_t diskBytesOf(const Path& path);
/// Nothing if its file system does not say.
std::optional<int64_t> freeBytesIn(const Path& folder);

}  // namespace loupe
