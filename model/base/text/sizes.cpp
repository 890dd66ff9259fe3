#include "model/base/text/sizes.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "model/base/text/text.h"

namespace loupe {

std::optional<int64_t> parseBytes(std::string_view text) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>({{"b", 1},
                                                                              {"kb", 1e3},
                                                                              {"mb", 1e6},
                                                                              {"gb", 1e9},
                                                                              {"tb", 1e12},
                                                                              {"kib", 0x1p10},
                                                                              {"mib", 0x1p20},
                                                                              {"", 0x1p20},
                                                                              {"gib", 0x1p30},
                                                                              {"tib", 0x1p40}});
  constexpr double kLargest = 1e18;
  text = trimmed(text);
  const size_t unitStart = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = parseNumber<double>(text.substr(0, unitStart));
  const std::string unit = lowerCase(trimmed(text.substr(unitStart)));
  for (const auto& [name, bytes] : kUnits)
    if (name == unit && number && *number * bytes < kLargest) return std::llround(*number * bytes);
  return std::nullopt;
}

}  // namespace loupe
