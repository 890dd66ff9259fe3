#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/base/io/repository.h"

namespace loupe {

inline constexpr std::string_view kZipLocalHeader = "PK\3\4";
inline constexpr size_t kZipLocalHeaderBytes = 30;

struct ZipEntry {
  std::string name;  ///< with forward slashes
  int64_t offset = 0;
  int64_t storedBytes = 0;
  int64_t bytes = 0;
  bool deflated = false;
  uint32_t crc = 0;  ///< 0 if it was not computed
  /// Then its bytes cannot be found, and it has none here.
  bool isDamaged = false;
};

/// The files in an archive, without folders and macOS's litter. Nothing if the directory at its end is
/// absent.
std::optional<std::vector<ZipEntry>> readZipDirectory(const SourceFile& file);

/// Walks the entries of an archive that has lost its end. PyTorch leaves the sizes out of the local
/// headers, so `knownSize` supplies those of large entries; the walk ends after a name that `isLast` accepts.
/// The last entry may reach past the end of the file, if it is not deflated.
std::vector<ZipEntry> walkZipEntries(const SourceFile& file,
                                     const std::function<std::optional<int64_t>(std::string_view)>& knownSize,
                                     const std::function<bool(std::string_view)>& isLast);

/// A field that holds its largest value has its true one in the zip64 extra, in the order of `fields`.
void widenZipFields(std::span<uint64_t> fields, Bytes extras);

/// At least the first `count` bytes of a deflated entry, or all that it has.
std::string inflatedStart(const SourceFile& file, const ZipEntry& entry, size_t count);
/// The inflated bytes of a deflated entry.
std::shared_ptr<const ByteSource> inflatedSource(const SourceFilePtr& file, const ZipEntry& entry);

}  // namespace loupe
