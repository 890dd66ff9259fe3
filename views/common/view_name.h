#pragma once

#include <QString>
#include <array>

namespace loupe {

/// Those before Timing are of a tensor, and those after Shapes of a file. Both have these two.
enum class View : uint8_t {
  Slice,
  Histogram,
  Values,
  Timing,
  Shapes,
  Overview,
  Metadata,
  Findings,
  Tokenizer,
  Adapter
};

/// As the tabs show them; --view takes them in lower case.
inline constexpr std::array kViewTitles{"Slice",    "Histogram", "Values",   "Timing",    "Shapes",
                                        "Overview", "Metadata",  "Findings", "Tokenizer", "Adapter"};

inline QString titleOf(View view) {
  return kViewTitles[static_cast<size_t>(view)];
}

}  // namespace loupe
