#include "views/parts/widgets/focus_order.h"

#include <QLayout>
#include <QScrollArea>

namespace loupe {
namespace {

void addWidgetsOf(const QLayout& layout, QList<QWidget*>& widgets) {
  for (int position = 0; position < layout.count(); ++position) {
    QLayoutItem* item = layout.itemAt(position);
    if (item->widget()) widgets << item->widget();
    if (item->layout()) addWidgetsOf(*item->layout(), widgets);
  }
}

QList<QWidget*> partsOf(const QWidget& widget) {
  QList<QWidget*> parts;
  if (widget.layout()) {
    addWidgetsOf(*widget.layout(), parts);
    return parts;
  }
  parts = widget.findChildren<QWidget*>(Qt::FindDirectChildrenOnly);
  std::ranges::sort(parts, {}, [](const QWidget* part) { return std::pair(part->y(), part->x()); });
  return parts;
}

}  // namespace

QList<QWidget*> focusOrderIn(QWidget& root) {
  if (!root.isVisible() || !root.isEnabled() || root.isWindow()) return {};
  QList<QWidget*> order;
  if ((root.focusPolicy() & Qt::TabFocus) != 0 && !root.focusProxy()) order << &root;
  for (QWidget* part : partsOf(root)) order << focusOrderIn(*part);
  return order;
}

QRect shownPartOf(const QWidget& widget) {
  // Qt leaves out what a child covers, and a viewport covers nearly all of its list or text.
  const auto* list = qobject_cast<const QAbstractScrollArea*>(&widget);
  const QWidget& surface = list ? *list->viewport() : widget;
  return surface.visibleRegion().boundingRect().translated(surface.mapTo(&widget, QPoint()));
}

void scrollIntoView(QWidget& widget, QPoint point) {
  for (QWidget* outer = widget.parentWidget(); outer; outer = outer->parentWidget()) {
    if (auto* area = qobject_cast<QScrollArea*>(outer)) {
      const QPoint place = widget.mapTo(area->widget(), point);
      area->ensureVisible(place.x(), place.y());
    }
  }
}

}  // namespace loupe
