#include "model/base/io/file_system.h"

#include <sys/stat.h>
#include <filesystem>

#include "model/base/io/descriptor.h"
#include "model/base/io/failure.h"

namespace loupe {

namespace fs = std::filesystem;

Path absolutePath(const Path& path) {
  std::error_code ignored;
  return fs::absolute(path.string(), ignored).string();
}

Path resolvedPath(const Path& path) {
  std::error_code ignored;
  return fs::weakly_canonical((Path(".") / path).string(), ignored).string();
}

std::optional<Path> targetOfLink(const Path& path) {
  std::error_code failure;
  const Path target = fs::read_symlink(path.string(), failure).string();
  return failure ? std::nullopt : std::optional(target);
}

void forEachNameIn(const Path& folder, const std::function<bool(std::string)>& takesMore) {
  std::error_code failure;
  fs::directory_iterator entry((Path(".") / folder).string(), failure);
  while (!failure && entry != fs::directory_iterator() && takesMore(entry->path().filename()))
    entry.increment(failure);
  throwIfMachineLimit(failure);
}

std::error_code makeFolder(const Path& path) {
  return ::mkdir(path.string().c_str(), 0777) == 0 ? std::error_code() : lastFailure();
}

std::error_code moveEntry(const Path& from, const Path& to) {
  std::error_code failure;
  fs::rename(from.string(), to.string(), failure);
  return failure;
}

bool removeEntry(const Path& path) {
  std::error_code ignored;
  return fs::remove(path.string(), ignored);
}

void removeTree(const Path& path) {
  std::error_code ignored;
  fs::remove_all(path.string(), ignored);
}

void syncFolder(const Path& folder) {
  Descriptor(folder, Descriptor::Use::Read).sync();
}

int64_t diskBytesOf(const Path& path) {
  constexpr int64_t kUnitBytes = 512;
  struct stat status{};
  return ::lstat(path.string().c_str(), &status) == 0 ? status.st_blocks * kUnitBytes : 0;
}

std::optional<int64_t> freeBytesIn(const Path& folder) {
  std::error_code failure;
  const fs::space_info space = fs::space(folder.string(), failure);
  return !failure && space.capacity > 0 ? std::optional<int64_t>(space.available) : std::nullopt;
}

}  // namespace loupe
