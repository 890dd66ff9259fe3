#include "views/parts/pages/work_page.h"

#include <QEvent>

#include "views/parts/widgets/filter_box.h"
#include "views/parts/widgets/focus_order.h"

namespace loupe {

void WorkPage::setParts(QWidget& list, QWidget& details) {
  list_ = &list;
  details_ = &details;
}

void WorkPage::focusFilter() {
  auto* filter = findChild<FilterBox*>();
  if (!filter) return;
  revealList();
  filter->setFocus(Qt::ShortcutFocusReason);
  filter->selectAll();
}

void WorkPage::switchFocus() {
  window()->setAttribute(Qt::WA_KeyboardFocusChange);
  if (list().hasFocus()) return focusView();
  list().setFocus(Qt::TabFocusReason);
}

void WorkPage::focusView() {
  // The view itself is the largest thing that takes keys; in a scroll area, the innermost.
  QWidget* view = nullptr;
  const auto areaOf = [](const QWidget* widget) {
    const QRect shown = shownPartOf(*widget);
    return shown.width() * shown.height();
  };
  for (QWidget* widget : focusOrderIn(*details_))
    if (!view || areaOf(widget) > areaOf(view) / (view->isAncestorOf(widget) ? 4 : 1)) view = widget;
  if (view) view->setFocus(Qt::TabFocusReason);
}

void WorkPage::changeEvent(QEvent* event) {
  // The children get the new palette after their parent.
  if (event->type() == QEvent::PaletteChange)
    QMetaObject::invokeMethod(this, &WorkPage::redisplay, Qt::QueuedConnection);
}

}  // namespace loupe
