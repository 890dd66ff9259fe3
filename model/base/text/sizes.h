#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace loupe {

/// "1.5 MiB", "100 MB" or "4gb". A number with no unit is in MiB. Nothing if it is no such size.
std::optional<int64_t> parseBytes(std::string_view text);

}  // namespace loupe
