#pragma once

#include <Qt>

/// What the item models offer beyond Qt's own roles. How it looks is for the views to decide.
namespace loupe::roles {

/// A Severity, as an int, for a row that deserves a mark.
inline constexpr int kSeverity = Qt::UserRole;
/// Text that starts in this column and runs on over the empty ones after it.
inline constexpr int kSpanningText = Qt::UserRole + 1;
/// An Emphasis, as an int.
inline constexpr int kEmphasis = Qt::UserRole + 2;
/// The length of a bar behind the text, from 0 to 1.
inline constexpr int kBar = Qt::UserRole + 3;

enum class Emphasis : uint8_t { Normal, Strong, Faint, Alarming, Edited };

}  // namespace loupe::roles
