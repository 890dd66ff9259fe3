#include "views/parts/widgets/setting.h"

#include <QAction>
#include <QCheckBox>
#include <QComboBox>
#include <QSpinBox>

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

void remember(QComboBox* box, const QString& key, int firstUnsaved) {
  auto* setting = new Setting(box, key, [=](const QVariant& value) {
    const int item = box->findText(value.toString(), Qt::MatchFixedString);
    if (item >= 0 && item < firstUnsaved) box->setCurrentIndex(item);
  });
  QObject::connect(box, &QComboBox::currentIndexChanged, setting, [=](int item) {
    if (item < firstUnsaved) emit setting->changed(box->currentText());
  });
}

void remember(QSpinBox* box, const QString& key) {
  auto* setting = new Setting(box, key, [=](const QVariant& value) {
    if (value.toInt() >= box->minimum()) box->setValue(value.toInt());
  });
  QObject::connect(box, &QSpinBox::valueChanged, setting, &Setting::changed);
}

}  // namespace loupe
