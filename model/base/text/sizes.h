#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace loupe {

/// "100 MB" and "2G" count in thousands, as the formats' own tools do, and "1.5 MiB" in 1,024s. A bare number
/// is in bytes. Nothing for any other text, or for less than a byte.
std::optional<int64_t> parseBytes(std::string_view text);
/// For a size that nobody means in bytes, so that a bare number is in MiB.
std::optional<int64_t> parseLargeBytes(std::string_view text);

}  // namespace loupe
