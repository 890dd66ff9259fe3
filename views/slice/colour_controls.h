#pragma once

#include <QWidget>

#include "views/plot/colour_scale.h"

class QComboBox;
class QLineEdit;

namespace loupe {

/// Chooses a slice's colour map and range.
class ColourControls : public QWidget {
  Q_OBJECT

public:
  explicit ColourControls(QWidget* parent = nullptr);

  ColourChoice choice() const;
  void setCustomRange(Interval range);
  /// What a custom range starts from.
  void setShownRange(Interval range);

signals:
  void changed();

private:
  bool isCustom() const;
  void writeBounds(Interval range);

  QComboBox* map_;
  QComboBox* rangeKind_;
  QLineEdit* low_;
  QLineEdit* high_;
};

}  // namespace loupe
