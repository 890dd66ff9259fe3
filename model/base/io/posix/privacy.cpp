#include "model/base/io/privacy.h"

#include <sys/stat.h>
#include <unistd.h>

#include "model/base/io/folders.h"

namespace loupe {
namespace {

constexpr mode_t kGroupAndOthers = S_IRWXG | S_IRWXO;

mode_t permissionsOf(const Path& path) {
  struct stat status{};
  ::stat(path.string().c_str(), &status);
  return status.st_mode & ~S_IFMT;
}

/// The permissions that the original would leave to the copy's group and to others.
mode_t permissionsLeftBy(const struct stat& original, const struct stat& copy) {
  mode_t left = original.st_mode & kGroupAndOthers;
  if (S_ISDIR(original.st_mode) && !S_ISDIR(copy.st_mode))
    left = ((left & S_IXGRP) != 0 ? S_IRWXG : 0) | ((left & S_IXOTH) != 0 ? S_IRWXO : 0);
  // To the original, the members of another group are just others.
  if (original.st_gid != copy.st_gid) left = (left & S_IRWXO) | (left & S_IRWXO) << 3;
  return left;
}

/// Those of the copy's permissions that the original denies.
mode_t excessPermissions(const Path& copy, const Path& original) {
  struct stat ofCopy{};
  struct stat ofOriginal{};
  if (::stat(copy.string().c_str(), &ofCopy) != 0 || ::stat(original.string().c_str(), &ofOriginal) != 0)
    return 0;
  return ofCopy.st_mode & kGroupAndOthers & ~permissionsLeftBy(ofOriginal, ofCopy);
}

/// Whether someone who cannot enter the `original` folder can enter this one.
bool isMoreOpenThan(const Path& folder, const Path& original) {
  return (excessPermissions(folder, original) & (S_IXGRP | S_IXOTH)) != 0;
}

}  // namespace

void makeAsPrivateAs(const Path& copy, const Path& original) {
  // Some file systems, such as FAT, have no permissions to set.
  if (const mode_t excess = excessPermissions(copy, original); excess != 0)
    ::chmod(copy.string().c_str(), permissionsOf(copy) & ~excess);
}

void makeAsPrivateAsFoldersOf(const Path& copy, const Path& destination, const Path& original) {
  if (!FileStamp::of(original)) return;
  for (const Path& name : {original, localFiles().resolved(original)}) {
    for (const Path& folder : foldersUpFrom(name.parent())) {
      const bool shieldsCopyToo =
          !isMoreOpenThan(Path(".") / destination, folder) || liesWithin(destination, folder);
      if (!shieldsCopyToo) makeAsPrivateAs(copy, folder);
    }
  }
}

void takeOverPermissions(const Path& file, const Path& replaced) {
  struct stat old{};
  if (::stat(replaced.string().c_str(), &old) != 0) return;
  const char* name = file.string().c_str();
  const bool keepsGroup = ::chown(name, old.st_uid, old.st_gid) == 0 || ::chown(name, -1, old.st_gid) == 0;
  ::chmod(name, old.st_mode & (keepsGroup ? 0777 : 0707));
}

bool makeFolderPrivate(const Path& folder) {
  return ::chmod(folder.string().c_str(), S_IRWXU) == 0;
}

uint32_t closeFolderForNow(const Path& folder) {
  const mode_t usual = permissionsOf(folder);
  ::chmod(folder.string().c_str(), usual & ~kGroupAndOthers);
  return usual;
}

void reopenFolder(const Path& folder, uint32_t permissions) {
  ::chmod(folder.string().c_str(), permissions);
}

}  // namespace loupe
