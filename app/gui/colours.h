#pragma once

#include <QMenu>
#include <QProxyStyle>

namespace loupe {

/// Chooses between the desktop's palette and a light or a dark one, for desktops that tell Qt nothing.
class ColoursMenu : public QMenu {
  Q_OBJECT

public:
  explicit ColoursMenu(QWidget* parent = nullptr);

  static bool has(const QString& name);
  /// For this window alone: the choice is not remembered.
  void choose(const QString& name);
};

/// The desktop's style, except where a dark palette would make a control's state invisible.
class ContrastStyle : public QProxyStyle {
public:
  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override;
};

}  // namespace loupe
