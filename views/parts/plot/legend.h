#pragma once

#include <QWidget>
#include <optional>
#include <vector>

#include "views/parts/plot/colour_scale.h"

namespace loupe {

/// How a cell of a map looks.
struct Swatch {
  QBrush brush;
  std::optional<QColor> outline;

  void paint(QPainter& painter, const QRect& cell) const;
};

/// A line that says what a map's colours mean.
class Legend : public QWidget {
  Q_OBJECT

public:
  struct Entry {
    Swatch swatch;
    QString meaning;
  };

  struct Ramp {
    QString caption;
    ColourScale scale;
    QString low;
    QString high;
  };

  Legend();

  void display(std::vector<Entry> entries, std::optional<Ramp> ramp = std::nullopt);
  QSize sizeHint() const override;

protected:
  void paintEvent(QPaintEvent* event) override;

private:
  std::vector<Entry> entries_;
  std::optional<Ramp> ramp_;
};

}  // namespace loupe
