#pragma once

#include <QComboBox>
#include <QLineEdit>
#include <QWidget>

#include "views/parts/plot/colour_scale.h"

namespace loupe {

/// Chooses a slice's colour map and range.
class ColourControls : public QWidget {
  Q_OBJECT

public:
  ColourControls();

  ColourChoice choice() const;
  void setCustomRange(Interval range);
  /// What a custom range starts from.
  void setShownRange(Interval range);

signals:
  void changed();

private:
  bool isCustom() const;
  void writeBounds(Interval range);

  QComboBox* map_ = new QComboBox;
  QComboBox* rangeKind_ = new QComboBox;
  QLineEdit* low_ = new QLineEdit;
  QLineEdit* high_ = new QLineEdit;
  /// The one that the Magnitude button goes back to.
  int signedMap_ = 0;
};

}  // namespace loupe
