#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>
#include <QPalette>

#include "model/base/tensor/finding.h"

/// Colours are derived from the palette, so that any desktop theme works.
namespace loupe::theme {

inline constexpr int kMargin = 12;
inline constexpr int kSpacing = 8;

bool isDark(const QPalette& palette);
/// `share` of the way from one colour to another.
QColor blend(const QColor& from, const QColor& to, double share);

QColor faintText(const QPalette& palette);
QColor rule(const QPalette& palette);
QColor accent(const QPalette& palette);
/// For text that leads somewhere.
QColor link(const QPalette& palette);
QColor severityColour(Severity severity, const QPalette& palette);
QIcon severityIcon(Severity severity, const QPalette& palette);
/// A tick, for what has been checked and is as it should be.
QIcon soundIcon(const QPalette& palette);
/// For what differs on purpose.
QIcon changeIcon(const QPalette& palette);

QFont titleFont(QFont base);

/// Shows that a widget which paints itself has the keyboard.
void paintFocusFrame(QPainter& painter, const QWidget& widget);

}  // namespace loupe::theme
