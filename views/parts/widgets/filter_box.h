#pragma once

#include <QLineEdit>

namespace loupe {

/// Filters a list. Esc clears it, and Down or Enter leaves it for the first match.
class FilterBox : public QLineEdit {
  Q_OBJECT

public:
  explicit FilterBox(const QString& hint);

signals:
  void firstMatchWanted(bool byEnter);
  void dismissed();

protected:
  void keyPressEvent(QKeyEvent* event) override;
};

}  // namespace loupe
