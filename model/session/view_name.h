#pragma once

#include <QString>
#include <array>
#include <optional>

namespace loupe {

/// Those before Timing are of a tensor, and those after Shapes of a file. Timing and Shapes are of either.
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

/// In any letter case.
inline std::optional<View> viewTitled(const QString& title) {
  for (size_t view = 0; view < kViewTitles.size(); ++view) {
    if (title.compare(kViewTitles[view], Qt::CaseInsensitive) == 0) return static_cast<View>(view);
  }
  return std::nullopt;
}

}  // namespace loupe
