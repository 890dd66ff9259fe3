#pragma once

#include <QList>
#include <QRect>

class QWidget;

namespace loupe {

/// The widgets within `root` that take keys now, as they are laid out. Qt's own order is that in which they
/// were made.
QList<QWidget*> focusOrderIn(QWidget& root);

/// The part of a widget that is on the screen.
QRect shownPartOf(const QWidget& widget);
/// Scrolls whatever is around the widget to a point in it.
void scrollIntoView(QWidget& widget, QPoint point);

}  // namespace loupe
