#pragma once

#include <QStyleOption>

#include "views/parts/theme/icons.h"

/// How FlatStyle paints each control. Each function leaves the painter as it was.
namespace loupe::flat {

/// Unlike theme::rule, it shows on the window's background too.
QColor hairline(const QPalette& palette);
/// For headings, and tabs that are not in front.
QColor quietText(const QPalette& palette);

/// A rounded box whose outline lies within `rect`. Either colour may be transparent.
void paintBox(QPainter& painter, const QRectF& rect, const QColor& fill, const QColor& outline,
              double radius = 4);
void paintRule(QPainter& painter, const QStyleOption& option, Qt::Edge edge);
void paintFrame(QPainter& painter, const QStyleOption& option);
void paintFocus(QPainter& painter, const QStyleOption& option, const QRect& rect);
void paintChevron(QPainter& painter, const QStyleOption& option, theme::Icon direction, const QRect& room);

void paintButton(QPainter& painter, const QStyleOption& option);
void paintField(QPainter& painter, const QStyleOption& option);
void paintCheckBox(QPainter& painter, const QStyleOption& option);
void paintComboBox(QPainter& painter, const QStyleOptionComboBox& box, const QRect& arrow);
void paintSpinBox(QPainter& painter, const QStyleOptionSpinBox& box, const QRect& up, const QRect& down);
void paintSlider(QPainter& painter, const QStyleOptionSlider& slider, const QRect& handle);
void paintScrollBar(QPainter& painter, const QStyleOptionSlider& bar, const QRect& handle);
void paintProgress(QPainter& painter, const QStyleOptionProgressBar& bar);

void paintTab(QPainter& painter, const QStyleOption& option);
void paintTabCloser(QPainter& painter, const QStyleOption& option);
void paintHeading(QPainter& painter, const QStyleOption& option);
void paintSortOrder(QPainter& painter, const QStyleOption& option);
void paintBranch(QPainter& painter, const QStyleOption& option);

}  // namespace loupe::flat
