#include "model/base/text/sizes.h"

#include <algorithm>
#include <cmath>

#include "model/base/text/text.h"

namespace loupe {

std::optional<int64_t> parseBytes(std::string_view text) {
  const std::string lower = lowerCase(trimmed(text));
  const size_t digits = std::min(lower.find_first_not_of("0123456789."), lower.size());
  std::string_view unit = trimmed(std::string_view(lower).substr(digits));
  const bool isBinary = unit.size() == 3 && unit.ends_with("ib");
  if (unit.ends_with('b')) unit.remove_suffix(isBinary ? 2 : 1);
  const size_t power = unit.empty() ? 0 : std::string_view("_kmgt").find(unit);
  if (unit.size() > 1 || power == std::string_view::npos) return std::nullopt;
  const double bytes =
      parseNumber<double>(lower.substr(0, digits)).value_or(0) * std::pow(isBinary ? 1024 : 1000, power);
  return bytes >= 1 && bytes < 1e18 ? std::optional<int64_t>(std::llround(bytes)) : std::nullopt;
}

std::optional<int64_t> parseLargeBytes(std::string_view text) {
  return parseBytes(parseNumber<double>(trimmed(text)) ? fmt::format("{} MiB", text) : std::string(text));
}

}  // namespace loupe
