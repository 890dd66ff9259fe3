#include "views/views/slice/pane_row.h"

#include <QScopedValueRollback>
#include <span>

#include "views/views/slice/slice_canvas.h"
#include "views/views/slice/slice_pane.h"

namespace loupe {

PaneRow::PaneRow(JobQueue& jobs, int panes) {
  setMinimumSize(260, 150);
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  for (int number = 0; number < panes; ++number) {
    panes_.emplace_back(new SlicePane(jobs))->setParent(this);
    link(*panes_.back());
  }
}

void PaneRow::link(SlicePane& leader) {
  SliceCanvas* canvas = &leader.canvas();
  const auto lead = [this, canvas](const auto& follow) {
    if (isFollowing_ || !showsAll_) return;
    const QScopedValueRollback guard(isFollowing_, true);
    for (const SlicePane* pane : panes_)
      if (&pane->canvas() != canvas) follow(pane->canvas());
  };
  connect(canvas, &SliceCanvas::viewportChanged, this,
          [=] { lead([&](SliceCanvas& other) { other.setFocusOn(canvas->viewport().focus()); }); });
  connect(canvas, &SliceCanvas::pointerMoved, this, [=](std::optional<QPointF> pixel) {
    lead([&](SliceCanvas& other) {
      const QPointF shift =
          other.viewport().coveredArea().topLeft() - canvas->viewport().coveredArea().topLeft();
      other.pointAt(pixel ? std::optional(*pixel + shift) : std::nullopt);
    });
  });
}

void PaneRow::arrange(bool showsAll, Qt::Orientation orientation) {
  const QScopedValueRollback guard(isFollowing_, true);
  showsAll_ = showsAll;
  orientation_ = orientation;
  const std::span shown = std::span(panes_).last(showsAll ? panes_.size() : 1);
  const bool isAcross = orientation == Qt::Horizontal;
  const auto marginsOf = [&](const SlicePane* pane) {
    const QMargins room = pane->canvas().margins().room(fontMetrics());
    return isAcross ? room.left() + room.right() : room.top() + room.bottom();
  };
  int pictures = isAcross ? width() : height();
  for (const SlicePane* pane : shown) pictures -= marginsOf(pane);
  for (int start = 0; SlicePane * pane : shown) {
    const int length = marginsOf(pane) + std::max(pictures, 0) / static_cast<int>(shown.size());
    pane->setGeometry(isAcross ? QRect(start, 0, length, height()) : QRect(0, start, width(), length));
    start += length;
  }
  for (SlicePane* pane : panes_) {
    pane->setVisible(showsAll || pane == panes_.back());
    if (showsAll) pane->canvas().setFocusOn(panes_.back()->canvas().viewport().focus());
  }
}

void PaneRow::resizeEvent(QResizeEvent* /*event*/) {
  arrange(showsAll_, orientation_);
}

}  // namespace loupe
