#pragma once

#include <string>
#include <string_view>

/// What differs between the systems' ways to spell a path.
namespace loupe {

/// The same path, with no separator but the slash.
std::string withSlashes(std::string path);
/// For a path with slashes.
size_t lengthOfRoot(std::string_view path);
/// Whether one part of a path names just that entry of its folder, and no device or stream.
bool isOrdinaryName(std::string_view name);

}  // namespace loupe
