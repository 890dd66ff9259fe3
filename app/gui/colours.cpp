#include "app/gui/colours.h"

#include <QActionGroup>
#include <QApplication>
#include <QToolTip>

#include "views/parts/theme/theme.h"
#include "views/parts/widgets/setting.h"

namespace loupe {
namespace {

constexpr std::array kNames{"System", "Light", "Dark"};

QPalette paletteOf(const QColor& window, const QColor& base, const QColor& text, const QColor& accent) {
  QPalette palette(theme::blend(window, text, 0.03), window);
  const auto set = [&](std::initializer_list<QPalette::ColorRole> roles, const QColor& colour) {
    for (const QPalette::ColorRole role : roles) palette.setColor(role, colour);
  };
  set({QPalette::Base, QPalette::ToolTipBase}, base);
  set({QPalette::AlternateBase}, theme::blend(base, text, 0.035));
  set({QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}, text);
  set({QPalette::PlaceholderText}, theme::blend(text, base, 0.42));
  set({QPalette::Highlight}, accent);
  set({QPalette::HighlightedText}, Qt::white);
  set({QPalette::Link, QPalette::LinkVisited}, theme::blend(accent, text, 0.3));
  for (const QPalette::ColorRole role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText})
    palette.setColor(QPalette::Disabled, role, theme::blend(text, window, 0.6));
  // Disabled text is embossed with this.
  palette.setColor(QPalette::Disabled, QPalette::Light, window);
  return palette;
}

QPalette paletteNamed(const QString& name) {
  if (name == "Light") return paletteOf(0xF6F7F9, Qt::white, 0x1B1D21, 0x2F79B9);
  if (name == "Dark") return paletteOf(0x282A30, 0x1E1F24, 0xE4E6EB, 0x3780C4);
  // With no colour of its own, it leaves all to the desktop.
  return {};
}

}  // namespace

ColoursMenu::ColoursMenu(QWidget* parent) : QMenu(tr("Colou&rs"), parent) {
  auto* setting =
      new Setting(this, "window/colours", [this](const QVariant& name) { choose(name.toString()); });
  auto* group = new QActionGroup(this);
  for (const QString name : kNames) {
    QAction* action = group->addAction(addAction('&' + name, this, [=, this] {
      choose(name);
      emit setting->changed(name);
    }));
    action->setCheckable(true);
  }
  actions().constFirst()->setChecked(true);
}

bool ColoursMenu::has(const QString& name) {
  return QStringList(kNames.begin(), kNames.end()).contains(name, Qt::CaseInsensitive);
}

void ColoursMenu::choose(const QString& name) {
  for (QAction* action : actions()) {
    if (action->iconText().compare(name, Qt::CaseInsensitive) != 0) continue;
    action->setChecked(true);
    QApplication::setPalette(paletteNamed(action->iconText()));
    QToolTip::setPalette(QApplication::palette());
  }
}

}  // namespace loupe
