#pragma once

#include <functional>
#include <iosfwd>

#include "model/base/io/repository.h"

namespace loupe {

inline constexpr const char* kUnverifiedExport =
    "values that come from a server are not verified, since a hash covers only a whole file";

struct ExportKind {
  /// "a picture that Tensorloupe exported"
  std::string_view description;
  /// Whether a file is an earlier export of this kind. Its path has no link in it.
  std::function<bool(const Path&, std::string_view content)> recognises;
  /// If it does, it is no more public than the files that they come from.
  bool holdsValues = false;
};

/// That of "npy", "csv", "json", "png" or "svg".
ExportKind exportKindOf(std::string_view suffix);
/// Each exported picture names this as its software.
inline constexpr const char* kPictureSoftware = "Tensorloupe";

/// Writes a file whole or not at all. It replaces only an earlier export of its kind, and never one of the
/// `sources`. Throws an Error that names the path.
void writeOutputFile(const std::string& path, const ExportKind& kind, const std::vector<Path>& sources,
                     const std::function<void(std::ostream&)>& write);

}  // namespace loupe
