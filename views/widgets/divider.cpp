#include "views/widgets/divider.h"

#include <QAbstractItemView>

#include "views/widgets/setting.h"

namespace loupe {
namespace {

constexpr int kStepsAcross = 12;

}  // namespace

Divider::Divider(QWidget* first, QWidget* second, Qt::Orientation orientation, double share,
                 const QString& key)
    : QSplitter(orientation) {
  setChildrenCollapsible(false);
  addWidget(first);
  addWidget(second);
  auto* setting = new Setting(this, key, [this](const QVariant& value) {
    // More than any screen has, so that Qt takes the sizes as proportions.
    constexpr int kWhole = 100'000;
    const double wanted = value.toDouble();
    if (wanted > 0 && wanted < 1) setSizes({qRound(wanted * kWhole), qRound((1 - wanted) * kWhole)});
  });
  setting->restore(share);
  connect(this, &QSplitter::splitterMoved, setting, [this, setting] {
    const QList<int> room = sizes();
    emit setting->changed(QString::number(static_cast<double>(room[0]) / (room[0] + room[1]), 'f', 4));
  });
}

void Divider::growPaneOf(QWidget* widget, int steps) {
  for (QWidget* pane = widget; pane; pane = pane->parentWidget()) {
    auto* divider = qobject_cast<Divider*>(pane->parentWidget());
    if (!divider) continue;
    const QList<int> room = divider->sizes();
    const int distance = steps * (room[0] + room[1]) / kStepsAcross;
    divider->moveSplitter(room[0] + (divider->indexOf(pane) == 0 ? distance : -distance), 1);
    for (auto* list : divider->findChildren<QAbstractItemView*>()) list->scrollTo(list->currentIndex());
    return;
  }
}

}  // namespace loupe
