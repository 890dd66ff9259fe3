#include "views/common/setting.h"

#include <QAction>
#include <QCheckBox>
#include <QComboBox>
#include <QSpinBox>
#include <QSplitter>

namespace loupe {
namespace {

template <class Switch>
void rememberSwitch(Switch* control, const QString& key) {
  auto* setting =
      new Setting(control, key, [=](const QVariant& value) { control->setChecked(value.toBool()); });
  QObject::connect(control, &Switch::toggled, setting, &Setting::changed);
}

}  // namespace

void remember(QAction* action, const QString& key) {
  rememberSwitch(action, key);
}

void remember(QCheckBox* box, const QString& key) {
  rememberSwitch(box, key);
}

void remember(QComboBox* box, const QString& key, int firstFleeting) {
  auto* setting = new Setting(box, key, [=](const QVariant& value) {
    const int item = box->findText(value.toString(), Qt::MatchFixedString);
    if (item >= 0 && item < firstFleeting) box->setCurrentIndex(item);
  });
  QObject::connect(box, &QComboBox::currentIndexChanged, setting, [=](int item) {
    if (item < firstFleeting) emit setting->changed(box->currentText());
  });
}

void remember(QSpinBox* box, const QString& key) {
  auto* setting = new Setting(box, key, [=](const QVariant& value) {
    if (value.toInt() >= box->minimum()) box->setValue(value.toInt());
  });
  QObject::connect(box, &QSpinBox::valueChanged, setting, &Setting::changed);
}

QSplitter* splitBetween(QWidget* first, QWidget* second, Qt::Orientation orientation, double share,
                        const QString& key) {
  auto* splitter = new QSplitter(orientation);
  splitter->setChildrenCollapsible(false);
  splitter->addWidget(first);
  splitter->addWidget(second);
  auto* setting = new Setting(splitter, key, [=](const QVariant& value) {
    // More than any screen has, so that Qt takes the sizes as proportions.
    constexpr int kWhole = 100'000;
    const double wanted = value.toDouble();
    if (wanted > 0 && wanted < 1)
      splitter->setSizes({qRound(wanted * kWhole), qRound((1 - wanted) * kWhole)});
  });
  setting->restore(share);
  QObject::connect(splitter, &QSplitter::splitterMoved, setting, [=] {
    const QList<int> sizes = splitter->sizes();
    emit setting->changed(QString::number(static_cast<double>(sizes[0]) / (sizes[0] + sizes[1]), 'f', 4));
  });
  return splitter;
}

}  // namespace loupe
