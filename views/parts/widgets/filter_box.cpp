#include "views/parts/widgets/filter_box.h"

#include <QKeyEvent>

#include "views/parts/widgets/layouts.h"

namespace loupe {

FilterBox::FilterBox(const QString& hint) {
  makeSearchBox(this, hint);
}

void FilterBox::keyPressEvent(QKeyEvent* event) {
  switch (event->key()) {
    case Qt::Key_Escape: clear(); return emit dismissed();
    case Qt::Key_Down: return emit firstMatchWanted(false);
    case Qt::Key_Return:
    case Qt::Key_Enter: return emit firstMatchWanted(true);
    default: QLineEdit::keyPressEvent(event);
  }
}

}  // namespace loupe
