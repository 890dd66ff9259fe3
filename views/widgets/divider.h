#pragma once

#include <QSplitter>

namespace loupe {

/// Two panes and a bar between them, whose place is remembered.
class Divider : public QSplitter {
  Q_OBJECT

public:
  /// At first, `first` has `share` of the room.
  Divider(QWidget* first, QWidget* second, Qt::Orientation orientation, double share, const QString& key);

  /// Gives the innermost pane around `widget` more room, or less if `steps` is negative.
  static void growPaneOf(QWidget* widget, int steps);
};

}  // namespace loupe
