#pragma once

#include <cstdint>
#include <optional>

#include "model/base/io/path.h"

namespace loupe {

/// What changes when a file is written to or replaced.
struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t size = 0;
  int64_t modifiedNanoseconds = 0;
  int64_t changedNanoseconds = 0;
  bool isFolder = false;
  /// A pipe or a device.
  bool isSpecial = false;

  /// Follows links. Nothing if there is no such file.
  static std::optional<FileStamp> of(const Path& path);

  bool isPlainFile() const { return !isFolder && !isSpecial; }
  /// Under whatever name, link or letter case.
  bool isOfSameFileAs(const FileStamp& other) const { return device == other.device && inode == other.inode; }
  bool operator==(const FileStamp&) const = default;
};

}  // namespace loupe
