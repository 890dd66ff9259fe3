#pragma once

#include <QMenu>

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

}  // namespace loupe
