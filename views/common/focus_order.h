#pragma once

#include <QList>

class QWidget;

namespace loupe {

/// The widgets within `root` that take keys now, as they are laid out. Qt's own order is that in which they
/// were made.
QList<QWidget*> focusOrderIn(QWidget& root);

}  // namespace loupe
