#pragma once

#include <QWidget>

#include "model/tensor/phases.h"

namespace loupe {

/// Each phase's colour, time, share and meaning.
class PhaseLegend : public QWidget {
  Q_OBJECT

public:
  using QWidget::QWidget;

  void setTimes(const PhaseTimes& times);

protected:
  void paintEvent(QPaintEvent* event) override;

private:
  int rowHeight() const { return fontMetrics().height() + 3; }

  PhaseTimes times_;
};

}  // namespace loupe
