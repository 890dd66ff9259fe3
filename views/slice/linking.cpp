#include "views/slice/linking.h"

#include <QScopedValueRollback>

#include "views/slice/slice_canvas.h"

namespace loupe {
namespace {

Interval spanning(Interval a, Interval b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

void shareContrast(SliceCanvas& a, SliceCanvas& b) {
  std::optional<Contrast> shared;
  if (a.frame() && b.frame()) {
    const Contrast& ofA = a.frame().picture->contrast;
    const Contrast& ofB = b.frame().picture->contrast;
    shared = {spanning(ofA.extremes, ofB.extremes), ofA.centre / 2 + ofB.centre / 2,
              spanning(ofA.usual, ofB.usual)};
  }
  for (SliceCanvas* canvas : {&a, &b}) canvas->setSharedContrast(shared);
}

}  // namespace

void linkCanvases(SliceCanvas& a, SliceCanvas& b, SliceCanvas& difference) {
  const auto following = std::make_shared<bool>(false);
  const std::array all{&a, &b, &difference};
  for (SliceCanvas* leader : all) {
    const auto lead = [=](const auto& follow) {
      if (*following) return;
      const QScopedValueRollback guard(*following, true);
      for (SliceCanvas* canvas : all) {
        if (canvas != leader) follow(*canvas);
      }
    };
    QObject::connect(leader, &SliceCanvas::viewportChanged, leader, [=] {
      lead([&](SliceCanvas& canvas) { canvas.setFocusOn(leader->viewport().focus()); });
    });
    QObject::connect(leader, &SliceCanvas::pointerMoved, leader, [=](std::optional<QPointF> pixel) {
      lead([&](SliceCanvas& canvas) { canvas.pointAt(pixel); });
    });
  }
  for (SliceCanvas* canvas : {&a, &b})
    QObject::connect(canvas, &SliceCanvas::frameSet, canvas, [&a, &b] { shareContrast(a, b); });
}

}  // namespace loupe
