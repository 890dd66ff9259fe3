#pragma once

#include <QWidget>

#include "app/gui/request.h"

namespace loupe {

/// The questions that the program answers, each on a card that opens its sample. The arrow keys move among
/// them.
class QuestionGrid : public QWidget {
  Q_OBJECT

public:
  QuestionGrid();

signals:
  void wanted(const loupe::Request& request);

protected:
  void keyPressEvent(QKeyEvent* event) override;

private:
  QList<QWidget*> cards_;
};

}  // namespace loupe
