#pragma once

#include <QString>
#include <array>
#include <cstdint>

namespace loupe {

enum class View : uint8_t { Slice, Histogram, Values, Timing, Overview, Metadata, Findings };

/// As the tabs show them; --view takes them in lower case.
inline constexpr std::array kViewTitles{"Slice",    "Histogram", "Values",  "Timing",
                                        "Overview", "Metadata",  "Findings"};

inline QString titleOf(View view) {
  return kViewTitles[static_cast<size_t>(view)];
}

}  // namespace loupe
