#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/io/repository.h"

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

/// Walks the stored entries of an archive that has lost its end. PyTorch leaves the sizes out of the local
/// headers, so `knownSize` supplies those of large entries; the walk ends after a name that `isLast` accepts.
/// The last entry may reach past the end of the file.
std::vector<ZipEntry> walkZipEntries(const SourceFile& file,
                                     const std::function<std::optional<int64_t>(std::string_view)>& knownSize,
                                     const std::function<bool(std::string_view)>& isLast);

/// The inflated bytes of a deflated entry.
std::shared_ptr<const ByteSource> inflatedSource(const SourceFilePtr& file, const ZipEntry& entry);

}  // namespace loupe
